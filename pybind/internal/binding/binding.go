// Package binding lets Python call any Go function, by reflecting on its signature.
//
// Python asks once for the Signature, and from then on uses Go's own names for parameters, options
// and the fields of results. On the wire there are no names. Both sides walk the same Shape, and
// take arrays from the frame's slots and all other values from a text, in that order.
package binding

import (
	"context"
	"fmt"
	"reflect"

	"github.com/trackgraph/trackgraph/gocore/device"
	"github.com/trackgraph/trackgraph/pybind/internal/frame"
)

// Signature describes a function. Result is nil if it returns no more than an error.
type Signature struct {
	Parameters []Shape `json:"parameters"`
	Result     *Shape  `json:"result"`
}

// Function is a Go function that Python can call.
type Function struct {
	Signature
	function reflect.Value
}

var (
	contextType = reflect.TypeFor[context.Context]()
	deviceType  = reflect.TypeFor[*device.Device]()
	errorType   = reflect.TypeFor[error]()
)

// Bind takes a function and the names of its parameters. A context and a device are not named,
// because the call supplies them. The function may return a value, an error, or both.
func Bind(function any, names ...string) Function {
	f := Function{function: reflect.ValueOf(function)}
	for t := range f.function.Type().Ins() {
		if t != contextType && t != deviceType {
			f.Parameters = append(f.Parameters, shapeOf(names[len(f.Parameters)], t))
		}
	}
	if len(f.Parameters) != len(names) {
		panic(fmt.Sprintf("%s does not have the parameters %q", f.function.Type(), names))
	}
	for t := range f.function.Type().Outs() {
		if t != errorType {
			f.Result = new(shapeOf("result", t))
		}
	}
	return f
}

// Call runs the function. The arguments that are not arrays come as one line of text each.
func (f Function) Call(c *frame.Call, lines string) error {
	in, parameters := reader{arrays: c.In, lines: lines}, f.Parameters
	arguments := make([]reflect.Value, f.function.Type().NumIn())
	for i := range arguments {
		switch t := f.function.Type().In(i); t {
		case contextType:
			arguments[i] = reflect.ValueOf(&c.Context).Elem()
		case deviceType:
			arguments[i] = reflect.ValueOf(c.Device)
		default:
			arguments[i] = reflect.New(t).Elem()
			if err := in.read(&parameters[0], arguments[i]); err != nil {
				return err
			}
			parameters = parameters[1:]
		}
	}

	results := f.function.Call(arguments)
	if last := results[len(results)-1]; last.Type() == errorType && !last.IsNil() {
		return last.Interface().(error)
	}
	if f.Result == nil {
		return nil
	}
	return write(c, f.Result, results[0])
}
