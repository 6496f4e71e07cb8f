package network

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/fault"
)

// Weight is one entry of a checkpoint's state_dict, such as "edge_network.0.weight". Its values are
// in row-major order.
type Weight struct {
	Name   string
	Shape  []int
	Values []float32
}

func cloneWeights(weights []Weight) []Weight {
	clones := make([]Weight, len(weights))
	for i, w := range weights {
		clones[i] = Weight{w.Name, slices.Clone(w.Shape), slices.Clone(w.Values)}
	}
	return clones
}

// stateDict hands out a checkpoint's weights, and remembers which were asked for.
type stateDict struct {
	call   *engine.Call
	byName map[string]Weight
	unused map[string]bool
	// places holds, for each multilayer perceptron, the numbers of its linear layers in its Sequential.
	places map[string][]int
}

func newStateDict(c *engine.Call, weights []Weight) stateDict {
	d := stateDict{c, map[string]Weight{}, map[string]bool{}, map[string][]int{}}
	for _, w := range weights {
		if d.has(w.Name) {
			c.Fail(fault.Value("there are two weights called %s", w.Name))
		}
		c.Fail(w.check())
		d.byName[w.Name], d.unused[w.Name] = w, true

		layer, isWeight := strings.CutSuffix(w.Name, ".weight")
		if dot := strings.LastIndex(layer, "."); isWeight && dot >= 0 && len(w.Shape) == 2 {
			if place, err := strconv.ParseUint(layer[dot+1:], 10, 16); err == nil {
				d.places[layer[:dot]] = append(d.places[layer[:dot]], int(place))
			}
		}
	}
	for _, places := range d.places {
		slices.Sort(places)
	}
	return d
}

func (w Weight) check() error {
	size := 1.0 // A float cannot wrap around.
	for _, length := range w.Shape {
		size *= float64(max(length, 0))
	}
	if size != float64(len(w.Values)) {
		return fault.Value("the weight %s has the shape %v, but %d values", w.Name, w.Shape, len(w.Values))
	}
	if i := firstNotFinite(w.Values); i >= 0 {
		return fault.Value("the weight %s holds %v, but must be finite", w.Name, w.Values[i])
	}
	return nil
}

func firstNotFinite(values []float32) int {
	return slices.IndexFunc(values, func(v float32) bool { return v*0 != 0 })
}

func (d stateDict) has(name string) bool {
	_, has := d.byName[name]
	return has
}

// take returns the values of a weight that must have the given shape. It returns nil after an error.
func (d stateDict) take(name string, shape ...int) []float32 {
	delete(d.unused, name)
	switch w, has := d.byName[name]; {
	case !has:
		d.call.Fail(fault.Value("the weight %s is missing", name))
	case !slices.Equal(w.Shape, shape):
		d.call.Fail(fault.Value("the weight %s has the shape %v, but the settings and the layers before it need %v", name, w.Shape, shape))
	default:
		return w.Values
	}
	return nil
}

// refuseUnused fails for weights that were never taken. They belong to a model that is not this one.
func (d stateDict) refuseUnused(model Model) {
	const mostNamed = 5
	names := slices.Sorted(maps.Keys(d.unused))
	if len(names) > mostNamed {
		names = append(names[:mostNamed], "and "+strconv.Itoa(len(names)-mostNamed)+" more")
	}
	if len(names) > 0 {
		d.call.Fail(fault.Value("%s with these settings does not use the weights %s, so the checkpoint is of another model or version",
			model, strings.Join(names, ", ")))
	}
}
