package hitgraph

import (
	"math"
	"math/bits"

	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/prim"
)

// pointTree is a k-d tree laid out for vector instructions. The points are put in k-d order and cut
// into tiles of 16. Each tile has a box, and so has each group of 16 boxes, level by level.
type pointTree struct {
	values     []float32
	dimensions int
	order      []int32 // the position of the point at each place
	tiles      []row   // by tile and dimension
	levels     []boxes // of which the last has one group
}

// boxes is one level of the tree. A box with nothing in it is inside out.
type boxes struct {
	extents []extent // by group and dimension
	lowest  []int32  // the lowest position in each box
}

func groupsOf(count int) int { return (count-1)/width + 1 }

func plantTree(c *engine.Call, values []float32, dimensions int) *pointTree {
	count := len(values) / dimensions
	t := &pointTree{
		values: values, dimensions: dimensions,
		order: engine.Temporary[int32](c, count), tiles: engine.Temporary[row](c, groupsOf(count)*dimensions),
	}
	for place := range t.order {
		t.order[place] = int32(place)
	}
	keys := engine.Temporary[uint64](c, count)
	for size := 1 << bits.Len(uint(count-1)); size > width; size /= 2 {
		c.For(count, max(size, 1<<12), func(_, first, limit int) {
			for ; first+size/2 < limit; first += size {
				end := min(first+size, limit)
				t.split(t.order[first:end], keys[first:end], size/2)
			}
		})
	}

	t.addLevel(c, count, func(place, d int) (low, high float32, lowest int32) {
		value := t.point(t.order[place])[d]
		t.tileAt(place / width)[d][place%width] = value
		return value, value, t.order[place]
	})
	for parts := groupsOf(count); parts > width; parts = groupsOf(parts) {
		inner := t.levels[len(t.levels)-1]
		t.addLevel(c, parts, func(box, d int) (low, high float32, lowest int32) {
			e := &inner.extents[box/width*dimensions+d]
			return e.low[box%width], e.high[box%width], inner.lowest[box]
		})
	}
	return t
}

// addLevel measures a box around every 16 parts, which are points or the boxes of the level below.
func (t *pointTree) addLevel(c *engine.Call, parts int, measure func(part, d int) (low, high float32, lowest int32)) {
	groups := groupsOf(groupsOf(parts))
	level := boxes{engine.Temporary[extent](c, groups*t.dimensions), engine.Temporary[int32](c, groups*width)}
	c.For(groups*width, 256, func(_, first, limit int) {
		for box := first; box < limit; box++ {
			for d := range t.dimensions {
				low, high, lowest := float32(math.Inf(1)), float32(math.Inf(-1)), int32(math.MaxInt32)
				for part := box * width; part < min((box+1)*width, parts); part++ {
					from, to, position := measure(part, d)
					low, high, lowest = min(low, from), max(high, to), min(lowest, position)
				}
				e := &level.extents[box/width*t.dimensions+d]
				e.low[box%width], e.high[box%width], level.lowest[box] = low, high, lowest
			}
		}
	})
	t.levels = append(t.levels, level)
}

func (t *pointTree) point(position int32) []float32 {
	return t.values[int(position)*t.dimensions:][:t.dimensions]
}

func (t *pointTree) tileAt(tile int) []row { return t.tiles[tile*t.dimensions:][:t.dimensions] }

// split brings the points that are lowest along the widest axis to the front of a node.
func (t *pointTree) split(node []int32, keys []uint64, front int) {
	axis := t.widestAxis(node)
	for i, position := range node {
		keys[i] = uint64(prim.OrderedBits(t.point(position)[axis]))<<32 | uint64(position)
	}
	prim.SelectLeast(keys, front)
	for i, key := range keys {
		node[i] = int32(key)
	}
}

// widestAxis returns the dimension in which a sample of the points varies most.
func (t *pointTree) widestAxis(node []int32) (widest int) {
	var sums, squares [MaxDimensions]float32
	origin, drawn := t.point(node[0]), float32(0)
	for i := 0; i < len(node); i, drawn = i+len(node)/64+1, drawn+1 {
		for d, value := range t.point(node[i]) {
			sums[d] += value - origin[d]
			squares[d] += (value - origin[d]) * (value - origin[d])
		}
	}
	for d := range origin {
		if squares[d] -= sums[d] * sums[d] / drawn; squares[d] > squares[widest] {
			widest = d
		}
	}
	return widest
}
