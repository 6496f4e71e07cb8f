package spatial

import (
	"math"
	"math/bits"

	"github.com/trackgraph/trackgraph/gocore/internal/batches"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/prim"
)

// Tree is a k-d tree laid out for vector instructions. The points are put in k-d order and cut
// into tiles of 16. Each tile has a box, and so has each group of 16 boxes, level by level.
type Tree struct {
	values     []float32
	dimensions int
	order      []int32 // the index of the point at each place
	tiles      []row   // by tile and dimension
	levels     []boxes // of which the last has one group
}

// boxes is one level of the tree. A box with nothing in it is inside out.
type boxes struct {
	extents []extent // by group and dimension
	lowest  []int32  // the lowest index in each box
}

func groupsOf(count int) int { return (count-1)/width + 1 }

func plantTree(c *engine.Call, values []float32, dimensions int, events batches.Numbers) *Tree {
	count := len(values) / dimensions
	t := &Tree{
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
				begin, middle, end := first, first+size/2, min(first+size, limit)
				if len(events) > 0 {
					// Only the event in the middle of a node has points on both sides of the split.
					eventFirst, eventLimit := events.Rows(events[middle])
					begin, end = max(begin, eventFirst), min(end, eventLimit)
				}
				if begin < middle {
					t.split(t.order[begin:end], keys[begin:end], middle-begin)
				}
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
func (t *Tree) addLevel(c *engine.Call, parts int, measure func(part, d int) (low, high float32, lowest int32)) {
	groups := groupsOf(groupsOf(parts))
	level := boxes{engine.Temporary[extent](c, groups*t.dimensions), engine.Temporary[int32](c, groups*width)}
	c.For(groups*width, 256, func(_, first, limit int) {
		for box := first; box < limit; box++ {
			for d := range t.dimensions {
				low, high, lowest := float32(math.Inf(1)), float32(math.Inf(-1)), int32(math.MaxInt32)
				for part := box * width; part < min((box+1)*width, parts); part++ {
					from, to, index := measure(part, d)
					low, high, lowest = min(low, from), max(high, to), min(lowest, index)
				}
				e := &level.extents[box/width*t.dimensions+d]
				e.low[box%width], e.high[box%width], level.lowest[box] = low, high, lowest
			}
		}
	})
	t.levels = append(t.levels, level)
}

// Summarise returns a value for each box, by level. It combines the values of the box's points.
func (t *Tree) Summarise(c *engine.Call, ofPoint func(index int32) int32, combine func(a, b int32) int32) [][]int32 {
	summaries := make([][]int32, len(t.levels))
	parts, ofPart := len(t.order), func(place int) int32 { return ofPoint(t.order[place]) }
	for level := range summaries {
		values := engine.Temporary[int32](c, groupsOf(parts))
		c.For(len(values), 1<<10, func(_, first, limit int) {
			for box := first; box < limit; box++ {
				values[box] = ofPart(box * width)
				for part := box*width + 1; part < min((box+1)*width, parts); part++ {
					values[box] = combine(values[box], ofPart(part))
				}
			}
		})
		summaries[level], parts, ofPart = values, len(values), func(box int) int32 { return values[box] }
	}
	return summaries
}

func (t *Tree) point(index int32) []float32 {
	return t.values[int(index)*t.dimensions:][:t.dimensions]
}

func (t *Tree) tileAt(tile int) []row { return t.tiles[tile*t.dimensions:][:t.dimensions] }

// split brings the points that are lowest along the widest axis to the front of a node.
func (t *Tree) split(node []int32, keys []uint64, front int) {
	axis := t.widestAxis(node)
	for i, index := range node {
		keys[i] = uint64(prim.OrderedBits(t.point(index)[axis]))<<32 | uint64(index)
	}
	prim.SelectLeast(keys, front)
	for i, key := range keys {
		node[i] = int32(key)
	}
}

// widestAxis returns the dimension in which a sample of the points varies most.
func (t *Tree) widestAxis(node []int32) (widest int) {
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
