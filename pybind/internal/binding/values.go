package binding

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"strconv"
	"strings"

	"github.com/trackgraph/trackgraph/gocore"
	"github.com/trackgraph/trackgraph/gocore/array"
	"github.com/trackgraph/trackgraph/pybind/internal/frame"
	"github.com/trackgraph/trackgraph/pybind/internal/handles"
)

// reader holds the arguments that have not been read yet.
type reader struct {
	arrays []array.Array
	lines  string
}

// read fills a value. An absent array or an empty line leaves it zero.
func (r *reader) read(shape *Shape, to reflect.Value) error {
	switch shape.Kind {
	case Array:
		return r.readArray(to)
	case Struct:
		for i := range shape.Parts {
			if err := r.read(&shape.Parts[i], to.Field(i)); err != nil {
				return err
			}
			if shape.Parts[i].Name == "keep_zeros" { // Python has its own defaults, and sends them.
				to.Field(i).SetBool(true)
			}
		}
		return nil
	}
	var line string
	if line, r.lines, _ = strings.Cut(r.lines, "\n"); line == "" {
		return nil
	}
	if shape.Kind == Optional { // Only a value of one line can be an optional argument.
		to.Set(reflect.New(to.Type().Elem()))
		shape, to = &shape.Parts[0], to.Elem()
	}
	switch shape.Kind {
	case Bool:
		to.SetBool(line == "True")
		return nil
	case Text:
		if !strings.Contains(line, `\`) { // The decoder would take a tenth of a small call's time.
			to.SetString(line[1 : len(line)-1])
			return nil
		}
		return json.Unmarshal([]byte(line), to.Addr().Interface())
	case Real:
		value, err := strconv.ParseFloat(line, 64)
		to.SetFloat(value)
		return err
	}
	number, err := strconv.ParseInt(line, 10, 64)
	if err != nil {
		return err
	}
	return r.readNumbered(shape, to, number)
}

func (r *reader) readArray(to reflect.Value) error {
	next := r.arrays[0]
	r.arrays = r.arrays[1:]
	if a, ok := to.Addr().Interface().(*array.Array); ok {
		*a = next
		return nil
	}
	if next.Type() == array.Absent {
		return nil
	}
	values, err := sliceTypes[to.Type()].values(next)
	to.Set(reflect.ValueOf(values))
	return err
}

// readNumbered fills a value whose line is an integer: itself, a list's length or a handle.
func (r *reader) readNumbered(shape *Shape, to reflect.Value, number int64) error {
	switch {
	case shape.Kind == List:
		to.Set(reflect.MakeSlice(to.Type(), int(number), int(number)))
		for i := range to.Len() {
			if err := r.read(&shape.Parts[0], to.Index(i)); err != nil {
				return err
			}
		}
	case shape.Kind == Handle:
		value, err := handles.Get[handles.Closer](number)
		if err != nil {
			return err
		}
		to.Set(reflect.ValueOf(value))
	case to.CanInt():
		to.SetInt(number)
	case to.CanUint():
		to.SetUint(uint64(number))
	default:
		return fmt.Errorf("%w: %s cannot be an argument", gocore.ErrInternal, to.Type())
	}
	return nil
}

// write hands a result to the call. It goes on after an error, so that the call gets every array
// and can free them all.
func write(c *frame.Call, shape *Shape, from reflect.Value) (err error) {
	switch shape.Kind {
	case Array:
		if a, ok := reflect.TypeAssert[array.Array](from); ok {
			c.Return(a)
			return nil
		}
		return c.ReturnCopy(sliceTypes[from.Type()].view(from.Interface()))
	case Struct:
		for i := range shape.Parts {
			err = cmp.Or(err, write(c, &shape.Parts[i], from.Field(i)))
		}
	case List:
		c.Report(from.Len())
		for i := range from.Len() {
			err = cmp.Or(err, write(c, &shape.Parts[0], from.Index(i)))
		}
	case Optional:
		if c.Report(!from.IsNil()); !from.IsNil() {
			return write(c, &shape.Parts[0], from.Elem())
		}
	case Handle:
		c.Report(c.Hand(from.Interface().(handles.Closer)))
	default:
		c.Report(from.Interface())
	}
	return err
}
