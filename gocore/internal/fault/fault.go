// Package fault makes errors that wrap a sentinel without repeating its text.
package fault

import (
	"fmt"
	"runtime/debug"
	"strings"

	"github.com/trackgraph/trackgraph/gocore"
)

type fault struct {
	kind    error
	message string
}

func (f *fault) Error() string { return f.message }
func (f *fault) Unwrap() error { return f.kind }

// New returns an error of the given kind.
func New(kind error, format string, args ...any) error {
	return &fault{kind, fmt.Sprintf(format, args...)}
}

// Value returns a gocore.ErrInvalidValue.
func Value(format string, args ...any) error {
	return New(gocore.ErrInvalidValue, format, args...)
}

// Type returns a gocore.ErrInvalidType.
func Type(format string, args ...any) error {
	return New(gocore.ErrInvalidType, format, args...)
}

// Recover turns a panic into an error. It must be deferred.
func Recover(err *error) {
	if cause := recover(); cause != nil {
		*err = New(gocore.ErrInternal, "internal error: %v\n%s", cause, debug.Stack())
	}
}

// At names one element of an array: "scores[3]", or "edge_index[1, 3]" for the row "edge_index[1]".
func At(name string, position int) string {
	if row, ok := strings.CutSuffix(name, "]"); ok {
		return fmt.Sprintf("%s, %d]", row, position)
	}
	return fmt.Sprintf("%s[%d]", name, position)
}
