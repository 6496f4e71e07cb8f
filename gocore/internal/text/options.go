package text

import (
	"strings"

	"github.com/trackgraph/trackgraph/gocore/internal/fault"
)

// CheckOptions checks the options that every reader of text has.
func CheckOptions(separator, decimal, encoding string, skipLines int) error {
	switch {
	case skipLines < 0:
		return fault.Value("{SkipLines} is %d, but must not be negative", skipLines)
	case decimal != "" && decimal != "." && decimal != ",":
		return fault.Value(`{Decimal} is %q, but must be "." or ","`, decimal)
	case len(separator) > 1 || strings.ContainsAny(separator, "\r\n\"#+-.0123456789\x00"):
		return fault.Value("{Separator} is %q, but must be one ASCII character that cannot be part of a number", separator)
	}
	_, err := Decoder(encoding)
	return err
}
