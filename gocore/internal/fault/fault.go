// Package fault makes errors that wrap a sentinel without repeating its text.
//
// A message names an option or an input by its Go field. Write that name in braces, as {MinHits}, or
// pass it as an argument of the type Field. Python then shows its own name, min_hits. To suggest a
// value, write {Header: No}.
package fault

import (
	"fmt"
	"regexp"
	"runtime/debug"
	"slices"

	"github.com/trackgraph/trackgraph/gocore"
)

// Field is the name of a field or a parameter, as a Go caller knows it.
type Field string

var markedField = regexp.MustCompile(`\{[A-Z][\w.]*(: [^{}]+)?\}`)

type fault struct {
	kind   error
	format string
	args   []any
}

func (f *fault) Unwrap() error { return f.kind }

func (f *fault) Error() string { return f.Reword(func(field string) string { return field }) }

// Reword returns the message with other names for the fields.
func (f *fault) Reword(rename func(field string) string) string {
	args := slices.Clone(f.args)
	for i, arg := range args {
		switch arg := arg.(type) {
		case Field:
			args[i] = rename(string(arg))
		case *fault:
			args[i] = arg.Reword(rename)
		}
	}
	format := markedField.ReplaceAllStringFunc(f.format, func(marked string) string { return rename(marked[1 : len(marked)-1]) })
	return fmt.Sprintf(format, args...)
}

// New returns an error of the given kind. Its arguments must not change afterwards.
func New(kind error, format string, args ...any) error { return &fault{kind, format, args} }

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
