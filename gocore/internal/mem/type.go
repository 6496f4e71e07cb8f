package mem

import "github.com/trackgraph/trackgraph/cuda"

// Type is an element type.
type Type cuda.Element

// The element types. Absent is that of the zero Array.
const (
	Absent   = Type(cuda.ElementAbsent)
	Bool     = Type(cuda.ElementBoolean)
	Int8     = Type(cuda.ElementInt8)
	Int16    = Type(cuda.ElementInt16)
	Int32    = Type(cuda.ElementInt32)
	Int64    = Type(cuda.ElementInt64)
	Uint8    = Type(cuda.ElementUint8)
	Uint16   = Type(cuda.ElementUint16)
	Uint32   = Type(cuda.ElementUint32)
	Uint64   = Type(cuda.ElementUint64)
	Float16  = Type(cuda.ElementFloat16)
	BFloat16 = Type(cuda.ElementBfloat16)
	Float32  = Type(cuda.ElementFloat32)
	Float64  = Type(cuda.ElementFloat64)
)

var types = [...]struct {
	name string
	size int
}{
	Absent: {"absent", 0}, Bool: {"bool", 1},
	Int8: {"int8", 1}, Int16: {"int16", 2}, Int32: {"int32", 4}, Int64: {"int64", 8},
	Uint8: {"uint8", 1}, Uint16: {"uint16", 2}, Uint32: {"uint32", 4}, Uint64: {"uint64", 8},
	Float16: {"float16", 2}, BFloat16: {"bfloat16", 2}, Float32: {"float32", 4}, Float64: {"float64", 8},
}

// Valid reports whether t names a type of element.
func (t Type) Valid() bool { return t > Absent && int(t) < len(types) }

func (t Type) String() string {
	if t != Absent && !t.Valid() {
		return "unknown"
	}
	return types[t].name
}

// Size is the size of an element in bytes.
func (t Type) Size() int { return types[t].size }

// IsInteger reports whether t is a signed or unsigned integer.
func (t Type) IsInteger() bool { return Int8 <= t && t <= Uint64 }

// IsFloat reports whether t is a floating-point type.
func (t Type) IsFloat() bool { return t >= Float16 }

// Number is a Go type that arrays convert between.
type Number interface {
	int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64 | float32 | float64
}

// Element is a Go type that an array can hold.
type Element interface{ bool | Number }

// TypeOf returns the Type of T.
func TypeOf[T Element]() Type {
	switch any(*new(T)).(type) {
	case bool:
		return Bool
	case int8:
		return Int8
	case int16:
		return Int16
	case int32:
		return Int32
	case int64:
		return Int64
	case uint8:
		return Uint8
	case uint16:
		return Uint16
	case uint32:
		return Uint32
	case uint64:
		return Uint64
	case float32:
		return Float32
	default:
		return Float64
	}
}
