package modulemap

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/trackgraph/trackgraph/cuda"
	"github.com/trackgraph/trackgraph/gocore/array"
	"github.com/trackgraph/trackgraph/gocore/device"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/fault"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
)

// Arrays is a whole map as flat arrays, one triplet after the other. It is the form in which a map is
// stored in other formats. FromArrays gives back exactly the map that Map.Arrays took apart.
type Arrays struct {
	// Modules holds three integer ids for each triplet, in the order in which a particle meets them.
	// A negative id stands for the uint64 with the same bits.
	Modules array.Array
	// Counts holds the number of hit triples that each triplet was learned from. It may be absent.
	Counts array.Array
	// Low and High hold NumCuts bounds for each triplet, in the order of CutNames.
	Low, High array.Array
	// Convention is the map's own record of its convention, which is trusted. Leave it out for cuts
	// from another program, so that Options apply.
	Convention Convention
}

// Close frees the arrays, if they hold allocator memory.
func (a Arrays) Close() {
	for _, values := range []array.Array{a.Modules, a.Counts, a.Low, a.High} {
		values.Close()
	}
}

// FromArrays makes a map on the host. It copies the arrays, and keeps the triplets in their order.
// Infinite bounds are allowed. NaN is an error, and so is a minimum above its maximum.
func FromArrays(ctx context.Context, dev *device.Device, arrays Arrays, options Options) (*Map, error) {
	return engine.Run(ctx, (*engine.Device)(dev), func(c *engine.Call) (*Map, error) {
		c.Fail(cmp.Or(options.check(), arrays.Convention.check()))
		given := arrays.checked(c)
		if c.Err() != nil {
			return nil, c.Err()
		}
		count := len(given.modules) / 3
		batches, failures := make([]batch, (count+rowGrain-1)/rowGrain), make([]error, (count+rowGrain-1)/rowGrain)
		rows := engine.Temporary[row](c, count)
		c.For(count, rowGrain, func(_, first, limit int) {
			b := &batches[first/rowGrain]
			b.rows = rows[first:first]
			for i := first; i < limit; i++ {
				if err := b.add(new(given.row(i)), options.Tolerance); err != nil {
					failures[first/rowGrain] = fault.Value("triplet %d: %v", i, err)
					return
				}
			}
		})
		if err := cmp.Or(c.Err(), cmp.Or(failures...)); err != nil {
			return nil, err
		}
		return mapOfBatches(c, batches, arrays.Convention, options)
	})
}

// hostArrays is Arrays after its checks. The bounds are float32 or float64.
type hostArrays struct {
	modules, counts []int64
	low, high       mem.Array
}

func (a Arrays) checked(c *engine.Call) hostArrays {
	modules, counts, low, high := mem.Array(a.Modules), mem.Array(a.Counts), mem.Array(a.Low), mem.Array(a.High)
	c.Admit(modules, counts, low, high)
	if modules.Len()%3 != 0 {
		c.Fail(fault.Value("{Modules} has %d entries, but each triplet needs three", modules.Len()))
	}
	count := modules.Len() / 3
	c.Fail(checkTriplets(count))
	c.CheckMatch("Counts", counts, count, "triplets")
	bounds := func(name fault.Field, values mem.Array) mem.Array {
		c.Require(name, values)
		c.CheckMatch(name, values, count*NumCuts, "cuts")
		return c.ToHost(c.Input(name, values, mem.Float32, mem.Float64))
	}
	return hostArrays{
		c.Int64s(asIDs(c, "Modules", modules)), c.Int64s(c.Input("Counts", counts, mem.Int64)), bounds("Low", low), bounds("High", high),
	}
}

func (a *hostArrays) row(i int) givenRow {
	r := givenRow{modules: [3]uint64{uint64(a.modules[3*i]), uint64(a.modules[3*i+1]), uint64(a.modules[3*i+2])}}
	if len(a.counts) > 0 {
		r.count = a.counts[i]
	}
	r.low, r.high = boundsOf(a.low, i), boundsOf(a.high, i)
	return r
}

func boundsOf(all mem.Array, triplet int) (bounds [NumCuts]float64) {
	if all.Type() == mem.Float64 {
		return [NumCuts]float64(mem.Slice[float64](all)[triplet*NumCuts:])
	}
	for cut, bound := range mem.Slice[float32](all)[triplet*NumCuts:][:NumCuts] {
		bounds[cut] = float64(bound)
	}
	return bounds
}

// Arrays returns a copy of the map on the host: uint64 modules, int64 counts and float32 bounds.
func (m *Map) Arrays(ctx context.Context, dev *device.Device) (Arrays, error) {
	return use(ctx, dev, m, func(c *engine.Call) Arrays {
		modules, counts := c.NewHost(mem.Uint64, 3*m.Len()), c.NewHost(mem.Int64, m.Len())
		low, high := c.NewHost(mem.Float32, NumCuts*m.Len()), c.NewHost(mem.Float32, NumCuts*m.Len())
		c.For(m.Len(), rowGrain, func(_, first, limit int) {
			for i := first; i < limit; i++ {
				r := m.row(i)
				copy(mem.Slice[uint64](modules)[3*i:], r.modules[:])
				mem.Slice[int64](counts)[i] = r.count
				copy(mem.Slice[float32](low)[NumCuts*i:], r.low[:])
				copy(mem.Slice[float32](high)[NumCuts*i:], r.high[:])
			}
		})
		return Arrays{kept(c, modules), kept(c, counts), kept(c, low), kept(c, high), m.convention}
	})
}

func kept(c *engine.Call, a mem.Array) array.Array { return array.Array(c.Keep(a)) }

// Doublets lists the pairs of modules that follow each other in some triplet, sorted by their ids.
// ModuleMapGraph and ACTS read such a list beside the triplets.
type Doublets struct {
	// Modules holds two uint64 ids for each pair.
	Modules array.Array
	// Low and High hold four float32 bounds for each pair: z0, dphi, phiSlope and deta. They are the
	// widest that any triplet has for the pair.
	Low, High array.Array
}

// Doublets returns the map's pairs of modules, on the host.
func (m *Map) Doublets(ctx context.Context, dev *device.Device) (Doublets, error) {
	return use(ctx, dev, m, func(c *engine.Call) Doublets {
		const bytesOfDoublet = 200
		c.Afford(len(m.links) * bytesOfDoublet)
		hulls := map[[2]uint64]cuda.PairRanges{}
		for module := 0; module < m.NumModules() && c.Err() == nil; module++ {
			for _, link := range m.linksOf(module) {
				pair := [2]uint64{uint64(m.moduleIDs[module]), uint64(m.moduleIDs[link.Module])}
				if !link.IsOutgoing {
					pair[0], pair[1] = pair[1], pair[0]
				}
				if other, isKnown := hulls[pair]; isKnown {
					widen(&link.Hull, &other)
				}
				hulls[pair] = link.Hull
			}
		}
		var modules []uint64
		var low, high []float32
		for _, pair := range slices.SortedFunc(maps.Keys(hulls), func(a, b [2]uint64) int { return slices.Compare(a[:], b[:]) }) {
			hull := hulls[pair]
			modules, low, high = append(modules, pair[:]...), append(low, hull.Low[:]...), append(high, hull.High[:]...)
		}
		// The copies come from the device's allocator, as all results do.
		return Doublets{kept(c, c.Copy(mem.Of(modules))), kept(c, c.Copy(mem.Of(low))), kept(c, c.Copy(mem.Of(high)))}
	})
}

// Close frees the arrays, if they hold allocator memory.
func (d Doublets) Close() { Arrays{Modules: d.Modules, Low: d.Low, High: d.High}.Close() }
