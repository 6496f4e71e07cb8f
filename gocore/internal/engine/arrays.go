package engine

import (
	"errors"
	"math"
	"slices"

	"github.com/trackgraph/trackgraph/cuda"
	"github.com/trackgraph/trackgraph/gocore"
	"github.com/trackgraph/trackgraph/gocore/internal/fault"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
)

// MaxLength is the most hits, edges of an event, candidate entries or vertices.
const MaxLength = math.MaxInt32

// Input returns an argument as a contiguous array of one of the given types, converting it to the
// last of them if need be. The array stays on its side, and an absent one stays absent.
func (c *Call) Input(name fault.Field, a mem.Array, types ...mem.Type) mem.Array {
	to := types[len(types)-1]
	switch {
	case c.err != nil || !a.Present():
		return mem.Array{}
	case slices.Contains(types, a.Type()):
		return c.contiguous(a)
	case a.Type() == mem.Bool && to.IsInteger():
		c.Fail(fault.Type("%s must hold integers, not booleans", name))
		return mem.Array{}
	case a.GPU() != nil:
		return c.convertOnGPU(name, a, to)
	default:
		return c.convertOnHost(name, a, to)
	}
}

// TryInput is Input for one type, but a value that does not fit gives false and not an error.
func (c *Call) TryInput(a mem.Array, to mem.Type) (mem.Array, bool) {
	before := c.err
	converted := c.Input("", a, to)
	if before == nil && errors.Is(c.err, gocore.ErrInvalidValue) {
		c.err = nil
		return mem.Array{}, false
	}
	return converted, true
}

// Indices is Input for int32 or int64.
func (c *Call) Indices(name fault.Field, a mem.Array) mem.Array {
	return c.Input(name, a, mem.Int32, mem.Int64)
}

func (c *Call) convertOnHost(name fault.Field, a mem.Array, to mem.Type) mem.Array {
	const piece = 1 << 22
	converted := c.NewHost(to, a.Len())
	for first := 0; first < a.Len() && c.Err() == nil; first += piece {
		limit := min(first+piece, a.Len())
		if i := mem.Convert(converted.Sub(first, limit), a.Sub(first, limit)); i >= 0 {
			cause := ""
			if a.Type().IsFloat() {
				cause = ", or is so large that a float may have rounded it"
			}
			c.Fail(fault.Value("%s[%d] is %v, which is not an integer that fits %s%s", name, first+i, a.At(first+i), to, cause))
		}
	}
	return converted
}

func (c *Call) convertOnGPU(name fault.Field, a mem.Array, to mem.Type) mem.Array {
	converted := c.NewGPU(to, a.Len())
	Launch(c, cuda.Convert, a.Len(), cuda.ConvertArgs{
		From: Ptr[uint8](a), To: Ptr[byte](converted), Count: int64(a.Len()), Stride: int64(a.Stride()),
		FromType: cuda.Element(a.Type()), ToType: cuda.Element(to), Mailbox: c.Link().Mailbox,
	})
	if to.IsFloat() || a.Type().IsInteger() && a.Type().Size() < to.Size() {
		return converted
	}
	if !c.Wait() && c.err == nil {
		// The host finds the position and words the error, unless it came from the rounding of a
		// 16-bit float, which the host gets widened.
		c.convertOnHost(name, c.ToHost(a), to)
		c.Fail(fault.Value("%s holds integers that %s may have rounded", name, a.Type()))
	}
	return converted
}

func (c *Call) contiguous(a mem.Array) mem.Array {
	if a.Contiguous() {
		return a
	}
	return c.Copy(a)
}

// Copy returns a contiguous copy of an array, on the same side.
func (c *Call) Copy(a mem.Array) mem.Array {
	if !a.Present() {
		return a
	}
	return c.Join(a)
}

// Join returns a copy of some arrays, one after another. They have one type and are on one side.
func (c *Call) Join(parts ...mem.Array) mem.Array {
	allocate, length := c.NewHost, 0
	if parts[0].GPU() != nil {
		allocate = c.NewGPU
	}
	for _, part := range parts {
		length += part.Len()
	}
	joined, first := allocate(parts[0].Type(), length), 0
	for _, part := range parts {
		if c.err != nil {
			break
		} else if place := joined.Sub(first, first+part.Len()); part.GPU() != nil {
			c.gatherOnGPU(place, part, mem.Array{})
		} else {
			copy(place.Bytes(), part.Bytes())
		}
		first += part.Len()
	}
	return joined
}

// Gather returns values[positions], on the side where the values are. The positions are int32 and
// in range. Absent values give an absent array.
func (c *Call) Gather(values, positions mem.Array) mem.Array {
	if !values.Present() {
		return values
	}
	if values.GPU() != nil {
		positions = c.ToGPU(positions)
		gathered := c.NewGPU(values.Type(), positions.Len())
		c.gatherOnGPU(gathered, values, positions)
		return gathered
	}
	gathered, positions := c.NewHost(values.Type(), positions.Len()), c.ToHost(positions)
	c.For(positions.Len(), 1<<18, func(_, first, limit int) {
		mem.Gather(gathered.Sub(first, limit), values, mem.Slice[int32](positions)[first:limit])
	})
	return gathered
}

// gatherOnGPU takes the values in their own order if the positions are absent.
func (c *Call) gatherOnGPU(gathered, values, positions mem.Array) {
	Launch(c, cuda.Gather, gathered.Len(), cuda.GatherArgs{
		From: Ptr[uint8](values), Positions: Ptr[int32](positions), To: Ptr[byte](gathered),
		Count: int64(gathered.Len()), Stride: int64(values.Stride()), ElementSize: int32(values.Type().Size()),
	})
}

// Shrink returns an array's first elements, in less memory if that saves much.
func (c *Call) Shrink(a mem.Array, length int) mem.Array {
	switch {
	case !a.Present():
		return a
	case length < a.Len()-a.Len()/64:
		return c.Copy(a.Sub(0, length))
	default:
		return a.Sub(0, length)
	}
}

// Int64s returns integers on the host as int64, and nothing for an absent array.
func (c *Call) Int64s(a mem.Array) []int64 {
	return mem.Slice[int64](c.Input("", c.ToHost(a), mem.Int64))
}

// Float64s returns numbers on the host as float64, and nothing for an absent array.
func (c *Call) Float64s(a mem.Array) []float64 {
	return mem.Slice[float64](c.Input("", c.ToHost(a), mem.Float64))
}

// Mask returns an argument that must hold booleans as a contiguous array. It may be absent.
func (c *Call) Mask(name fault.Field, a mem.Array, count int, things string) mem.Array {
	c.CheckMatch(name, a, count, things)
	if a.Len() > 0 && a.Type() != mem.Bool {
		c.Fail(fault.Type("%s must hold booleans, not %s", name, a.Type()))
	}
	return c.Input(name, a, a.Type())
}

// CheckLength refuses an array whose positions do not fit 32 bits.
func (c *Call) CheckLength(name fault.Field, a mem.Array) {
	if a.Len() > MaxLength {
		c.Fail(fault.Value("%s has %d entries, and the limit is %d", name, a.Len(), MaxLength))
	}
}

// CheckMatch refuses an array that is present and does not have one entry for each of count things.
func (c *Call) CheckMatch(name fault.Field, a mem.Array, count int, things string) {
	if a.Present() && a.Len() != count {
		c.Fail(fault.Value("%s has %d entries, but there are %d %s", name, a.Len(), count, things))
	}
}

// CheckIntegers refuses an array that holds anything but integers, unless it is empty.
func (c *Call) CheckIntegers(name fault.Field, a mem.Array) {
	if a.Len() > 0 && !a.Type().IsInteger() {
		c.Fail(fault.Type("%s must hold integers, not %s", name, a.Type()))
	}
}

// Require refuses an absent array.
func (c *Call) Require(name fault.Field, a mem.Array) {
	if !a.Present() {
		c.Fail(fault.Value("%s is missing", name))
	}
}
