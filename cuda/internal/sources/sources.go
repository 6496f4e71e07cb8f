// Package sources reads the kernels' source files and derives what is generated from them.
package sources

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// File is a .cu or .cuh file.
type File struct{ Name, Text string }

// IsModule reports whether the file is compiled on its own.
func (f File) IsModule() bool { return filepath.Ext(f.Name) == ".cu" }

// Module is the name of the file's PTX module.
func (f File) Module() string { return strings.TrimSuffix(f.Name, ".cu") }

// Read returns the CUDA sources in a directory, sorted by name.
func Read(dir string) ([]File, error) {
	paths, err := filepath.Glob(filepath.Join(dir, "*.cu*"))
	if err != nil {
		return nil, err
	}
	files := make([]File, len(paths))
	for i, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		files[i] = File{filepath.Base(path), string(text)}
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
