package binding

import (
	"fmt"
	"reflect"

	"github.com/trackgraph/trackgraph/gocore/array"
	"github.com/trackgraph/trackgraph/pybind/internal/frame"
	"github.com/trackgraph/trackgraph/pybind/internal/handles"
)

// Kind is a way in which a value crosses between Python and Go.
type Kind string

// An array travels in a slot of the frame. Everything else travels as text.
const (
	Array   Kind = "array" // an array.Array, or a slice of numbers
	Bool    Kind = "bool"
	Integer Kind = "integer"
	Real    Kind = "real"
	Text    Kind = "text"
	Handle  Kind = "handle" // a value that stays in Go, such as a graph
	Struct  Kind = "struct"
	List    Kind = "list"
	// Optional is a pointer, which is None in Python if it is nil.
	Optional Kind = "optional"
)

// Shape describes a Go type. Python gets it as JSON, and so learns the names of all fields.
type Shape struct {
	Name string `json:"name"`
	Kind Kind   `json:"kind"`
	// Parts holds the fields of a Struct, or the one element type of a List or an Optional.
	Parts []Shape `json:"parts,omitempty"`
}

var (
	arrayType  = reflect.TypeFor[array.Array]()
	closerType = reflect.TypeFor[handles.Closer]()
)

// shapeOf panics for a type that cannot cross, since that is a mistake in the table of functions.
func shapeOf(name string, t reflect.Type) Shape {
	_, isNumbers := sliceTypes[t]
	switch zero := reflect.Zero(t); {
	case t == arrayType || isNumbers:
		return Shape{name, Array, nil}
	case t.Kind() == reflect.Bool:
		return Shape{name, Bool, nil}
	case zero.CanInt() || zero.CanUint():
		return Shape{name, Integer, nil}
	case zero.CanFloat():
		return Shape{name, Real, nil}
	case t.Kind() == reflect.String:
		return Shape{name, Text, nil}
	case t.Kind() == reflect.Interface || t.Kind() == reflect.Pointer && t.Implements(closerType):
		return Shape{name, Handle, nil}
	case t.Kind() == reflect.Pointer:
		return Shape{name, Optional, []Shape{shapeOf(name, t.Elem())}}
	case t.Kind() == reflect.Slice:
		return Shape{name, List, []Shape{shapeOf(name, t.Elem())}}
	case t.Kind() == reflect.Struct:
		shape := Shape{name, Struct, nil}
		for field := range t.Fields() {
			if !field.IsExported() {
				panic(fmt.Sprintf("%s has the private field %s", t, field.Name))
			}
			shape.Parts = append(shape.Parts, shapeOf(frame.SnakeCase(field.Name), field.Type))
		}
		return shape
	}
	panic(fmt.Sprintf("%s cannot cross to Python", t))
}

// sliceType converts between one type of slice and an array over the same memory.
type sliceType struct {
	view   func(slice any) array.Array
	values func(array.Array) (any, error)
}

func sliceTypeOf[T array.Element]() sliceType {
	return sliceType{
		view:   func(slice any) array.Array { return array.Of(slice.([]T)) },
		values: func(a array.Array) (any, error) { return array.Values[T](a) },
	}
}

var sliceTypes = map[reflect.Type]sliceType{
	reflect.TypeFor[[]bool]():    sliceTypeOf[bool](),
	reflect.TypeFor[[]uint8]():   sliceTypeOf[uint8](),
	reflect.TypeFor[[]int32]():   sliceTypeOf[int32](),
	reflect.TypeFor[[]int64]():   sliceTypeOf[int64](),
	reflect.TypeFor[[]float32](): sliceTypeOf[float32](),
	reflect.TypeFor[[]float64](): sliceTypeOf[float64](),
}
