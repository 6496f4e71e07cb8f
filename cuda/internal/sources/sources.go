// Package sources reads the kernels' source files and derives what is generated from them.
package sources

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path"
	"strings"
)

// File is a .cu or .cuh file. Its name includes its folder, as in an #include.
type File struct{ Name, Text string }

// IsModule reports whether the file is compiled on its own.
func (f File) IsModule() bool { return path.Ext(f.Name) == ".cu" }

// Module is the file's name without folder and extension. What is generated from it has that name.
func (f File) Module() string { return strings.TrimSuffix(path.Base(f.Name), path.Ext(f.Name)) }

// Read returns the CUDA sources in the folders of the current directory, sorted by name.
func Read() ([]File, error) {
	names, err := fs.Glob(os.DirFS("."), "*/*.cu*")
	if err != nil {
		return nil, err
	}
	files := make([]File, len(names))
	for i, name := range names {
		text, err := os.ReadFile(name)
		if err != nil {
			return nil, err
		}
		files[i] = File{name, string(text)}
	}
	return files, nil
}

// Header returns the first lines of a module's PTX. They hold a digest of the module and of the
// headers that it includes, so stale PTX can be detected without a compiler.
func Header(module File, files []File) string {
	digest := sha256.Sum256([]byte(withIncludes(module, files)))
	return fmt.Sprintf("// Code generated from %s by `make kernels`. DO NOT EDIT.\n// Sources: %x\n",
		module.Name, digest)
}

func withIncludes(file File, files []File) string {
	texts := []string{file.Text}
	for _, header := range files {
		if strings.Contains(file.Text, `#include "`+header.Name+`"`) {
			texts = append(texts, withIncludes(header, files))
		}
	}
	return strings.Join(texts, "")
}
