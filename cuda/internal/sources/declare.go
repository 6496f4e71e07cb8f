package sources

import (
	"bytes"
	"fmt"
	"go/format"
	"regexp"
	"strings"
)

var (
	sharedBlock = regexp.MustCompile(`(?s)\ninline namespace go \{(.*?)\}  // namespace go`)
	comment     = regexp.MustCompile(`//.*`)
	constant    = regexp.MustCompile(`^constexpr \w+ (\w+) = (\d+);`)
	enumeration = regexp.MustCompile(`^enum class (\w+) : int32_t \{([\w\s,]*)\};`)
	structure   = regexp.MustCompile(`^struct (?:alignas\((\d+)\) )?(\w+) \{([^{}]*)\};`)
	field       = regexp.MustCompile(`^(?:const )?(\w+)(\*?) (\w+)(\[\d+\])?$`)
	graphKernel = regexp.MustCompile(`(?m)^GRAPH_KERNEL\(\d+, \d+, (\w+), (\w+),`)
	kernel      = regexp.MustCompile(`(?m)^(GRID_)?KERNEL\(.*?\)\s(\w+)\(const (?:__grid_constant__ )?(\w+) args\)`)
)

// Go and CUDA align these, and structs of them, in the same way.
var scalars = map[string]string{
	"void": "byte", "bool": "bool", "float": "float32", "double": "float64", "uint8_t": "uint8",
	"int16_t": "int16", "int32_t": "int32", "uint32_t": "uint32", "int64_t": "int64", "uint64_t": "uint64",
}

// GoSuffix ends the name of every Go file that Declare makes.
const GoSuffix = ".gen.go"

// Declare returns the text of a Go file, by its name, for each source that shares something with
// Go. That is its kernels' signatures and its `inline namespace go` blocks. Anything in such a
// block that cannot be translated is an error.
func Declare(files []File) (map[string][]byte, error) {
	declared := map[string][]byte{}
	for _, file := range files {
		text, err := declareFile(file)
		name := file.Module() + GoSuffix
		switch {
		case err != nil:
			return nil, fmt.Errorf("%s: %w", file.Name, err)
		case text != nil && declared[name] != nil:
			return nil, fmt.Errorf("%s: another source is called %s too", file.Name, file.Module())
		case text != nil:
			declared[name] = text
		}
	}
	return declared, nil
}

func declareFile(file File) ([]byte, error) {
	var out bytes.Buffer
	for _, block := range sharedBlock.FindAllStringSubmatch(file.Text, -1) {
		if err := declareBlock(&out, comment.ReplaceAllString(block[1], "")); err != nil {
			return nil, err
		}
	}
	for _, m := range kernel.FindAllStringSubmatch(file.Text, -1) {
		fmt.Fprintf(&out, "var %s = Kernel[%s]{Module: %q, Name: %q, Cooperative: %t}\n",
			exported(m[2]), m[3], file.Module(), m[2], m[1] != "")
	}
	for _, m := range graphKernel.FindAllStringSubmatch(file.Text, -1) {
		fmt.Fprintf(&out, "var %s = GraphKernel[%s]{Module: %q, Name: %q}\n", exported(m[1]), m[2], file.Module(), m[1])
	}
	if out.Len() == 0 {
		return nil, nil
	}
	head := "// Code generated from " + file.Name + " by `make kernels`. DO NOT EDIT.\n\npackage cuda\n\n"
	if strings.Contains(out.String(), "unsafe.") {
		head += "import \"unsafe\"\n\n"
	}
	return format.Source([]byte(head + out.String()))
}

func declareBlock(out *bytes.Buffer, text string) error {
	for text = strings.TrimSpace(text); text != ""; {
		var m []string
		if m = constant.FindStringSubmatch(text); m != nil {
			fmt.Fprintf(out, "const %s = %s\n\n", exported(m[1]), m[2])
		} else if m = enumeration.FindStringSubmatch(text); m != nil {
			declareEnum(out, m[1], m[2])
		} else if m = structure.FindStringSubmatch(text); m != nil {
			if err := declareStruct(out, m[2], m[1], m[3]); err != nil {
				return err
			}
		} else {
			line, _, _ := strings.Cut(text, "\n")
			return fmt.Errorf("cannot translate %q", line)
		}
		text = strings.TrimSpace(text[len(m[0]):])
	}
	return nil
}

func declareEnum(out *bytes.Buffer, name, values string) {
	fmt.Fprintf(out, "type %s int32\n\nconst (\n", name)
	for i, value := range strings.Fields(strings.ReplaceAll(values, ",", " ")) {
		fmt.Fprintf(out, "%s%s %s = %d\n", name, exported(value), name, i)
	}
	out.WriteString(")\n\n")
}

func declareStruct(out *bytes.Buffer, name, alignment, fields string) error {
	fmt.Fprintf(out, "type %s struct {\n", name)
	for declaration := range strings.SplitSeq(strings.TrimSuffix(strings.TrimSpace(fields), ";"), ";") {
		m := field.FindStringSubmatch(strings.TrimSpace(declaration))
		if m == nil {
			return fmt.Errorf("cannot translate the field %q of %s", strings.TrimSpace(declaration), name)
		}
		goType := m[1]
		if scalar, ok := scalars[goType]; ok {
			goType = scalar
		}
		if m[2] == "*" {
			goType = "Ptr[" + goType + "]"
		}
		fmt.Fprintf(out, "%s %s%s\n", exported(m[3]), m[4], goType)
	}
	out.WriteString("}\n\n")
	if alignment != "" {
		fmt.Fprintf(out, "// This compiles only while alignas adds no padding.\n"+
			"var _ [0]byte = [unsafe.Sizeof(%s{}) %% %s]byte{}\n\n", name, alignment)
	}
	return nil
}

func exported(snakeCase string) string {
	words := strings.Split(snakeCase, "_")
	for i, word := range words {
		words[i] = strings.ToUpper(word[:1]) + word[1:]
	}
	return strings.Join(words, "")
}
