package mem

import "math"

// Convert copies one host array into another of type int32, int64, float32 or float64. Floats may
// round. It returns the index of the first value that an integer cannot hold exactly, or -1.
func Convert(to, from Array) int {
	switch from.kind {
	case Int8:
		return convertFrom(to, Slice[int8](from))
	case Int16:
		return convertFrom(to, Slice[int16](from))
	case Int32:
		return convertFrom(to, Slice[int32](from))
	case Int64:
		return convertFrom(to, Slice[int64](from))
	case Uint16:
		return convertFrom(to, Slice[uint16](from))
	case Uint32:
		return convertFrom(to, Slice[uint32](from))
	case Uint64:
		return convertFrom(to, Slice[uint64](from))
	case Float32:
		return convertFrom(to, Slice[float32](from))
	case Float64:
		return convertFrom(to, Slice[float64](from))
	default:
		return convertFrom(to, Slice[uint8](from))
	}
}

func convertFrom[From Number](to Array, from []From) int {
	switch to.kind {
	case Int32:
		return convertExactly(Slice[int32](to), from, 1<<31)
	case Int64:
		return convertExactly(Slice[int64](to), from, 1<<63)
	case Float32:
		convertRounding(Slice[float32](to), from)
	default:
		convertRounding(Slice[float64](to), from)
	}
	return -1
}

func convertRounding[To, From Number](to []To, from []From) {
	for i, value := range from {
		to[i] = To(value)
	}
}

func convertExactly[To, From Number](to []To, from []From, tooLarge float64) int {
	isFloat := TypeOf[From]().IsFloat()
	// From here on a float stands for several integers, so it may have been rounded on its way.
	rounded := float64(1 << 53)
	if TypeOf[From]() == Float32 {
		rounded = 1 << 24
	}
	for i, value := range from {
		converted := To(value)
		// Some processors saturate, and the largest integer rounds back up to tooLarge.
		if From(converted) != value || (converted < 0) != (value < 0) || isFloat && (float64(value) >= tooLarge || math.Abs(float64(value)) >= rounded) {
			return i
		}
		to[i] = converted
	}
	return -1
}

// At returns an element of a host array whose type can lose in a conversion, for a message.
func (a Array) At(i int) any {
	switch a.kind {
	case Int64:
		return Slice[int64](a)[i]
	case Uint32:
		return Slice[uint32](a)[i]
	case Uint64:
		return Slice[uint64](a)[i]
	case Float32:
		return Slice[float32](a)[i]
	default:
		return Slice[float64](a)[i]
	}
}

// Gather sets to[i] = from[positions[i]] for host arrays of one type.
func Gather(to, from Array, positions []int32) {
	switch from.kind.Size() {
	case 1:
		gather[uint8](to, from, positions)
	case 2:
		gather[uint16](to, from, positions)
	case 4:
		gather[uint32](to, from, positions)
	default:
		gather[uint64](to, from, positions)
	}
}

func gather[Word Number](to, from Array, positions []int32) {
	out, in := Slice[Word](to), Slice[Word](from)
	for i, position := range positions {
		out[i] = in[position]
	}
}
