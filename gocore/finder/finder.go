// Package finder goes from hits to tracks in one call.
//
// A Finder builds a graph of the hits, with a module map or with an embedding network. It may drop
// unlikely edges with a filter network. It then scores the edges with a classifier network, and builds
// tracks from them. On a GPU, nothing is copied to the host between those steps.
//
// Load opens a finder that Save or the Python package has written.
package finder

import (
	"context"
	"slices"
	"sync"

	"github.com/trackgraph/trackgraph/gocore/device"
	"github.com/trackgraph/trackgraph/gocore/hitgraph"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/fault"
	"github.com/trackgraph/trackgraph/gocore/modulemap"
	"github.com/trackgraph/trackgraph/gocore/network"
)

// Parts are the trained parts of a finder. Either Embedding or Map builds the graph.
//
// A finder can also serve a model that is run elsewhere. With neither Embedding nor Map, each event
// brings its own Points. Without a Classifier, only Graph and Trace work.
type Parts struct {
	Embedding  *network.Network
	Map        *modulemap.Map
	EdgeFilter *network.Network // optional
	Classifier *network.Network
}

// Finder finds the tracks of events. It never changes, and may be used by several goroutines and on
// several GPUs at once. Its parts are copied to a GPU when it first runs there, and stay until Close.
type Finder struct {
	parts   Parts
	options Options
	home    string // the GPU that an automatic device prefers, or "cpu"

	lifetime engine.Lifetime

	mapLock sync.Mutex
	mapsOn  map[string]*modulemap.Map // by the name of a GPU
}

// New checks the parts and the options. The finder has its own handles on the parts, so the caller may
// close the given ones. If the map is on a GPU, an automatic device prefers that GPU.
func New(ctx context.Context, parts Parts, options Options) (*Finder, error) {
	options = options.withDefaults()
	if err := parts.check(); err != nil {
		return nil, err
	}
	if err := options.check(ctx, parts); err != nil {
		return nil, err
	}
	f := &Finder{parts: parts, options: options.finite(), home: "cpu", mapsOn: map[string]*modulemap.Map{}}
	var err error
	for _, n := range []**network.Network{&f.parts.Embedding, &f.parts.EdgeFilter, &f.parts.Classifier} {
		if *n != nil && err == nil {
			*n, err = (*n).Clone()
		}
	}
	if parts.Map != nil && err == nil {
		f.home = parts.Map.Device()
		f.parts.Map, err = parts.Map.To(ctx, device.CPU())
	}
	if err != nil {
		return nil, err
	}
	return f, nil
}

func (p Parts) check() error {
	switch {
	case p.Embedding != nil && p.Map != nil:
		return fault.Value("a finder takes an embedding or a module map, but not both")
	case p.Embedding != nil && p.Embedding.Dimensions() == 0:
		return fault.Value("the graph must come from an embedding or a module map, but the network is a classifier (%s)", p.Embedding.Settings().Model)
	case p.Embedding != nil && p.Embedding.Dimensions() > hitgraph.MaxDimensions:
		return fault.Value("the embedding has %d dimensions, and the limit is %d", p.Embedding.Dimensions(), hitgraph.MaxDimensions)
	case p.EdgeFilter != nil && p.EdgeFilter.Dimensions() > 0:
		return fault.Value("{EdgeFilter} must score edges, but it is an embedding (MetricLearning)")
	case p.Classifier != nil && p.Classifier.Dimensions() > 0:
		return fault.Value("{Classifier} must score edges, but it is an embedding (MetricLearning)")
	}
	return nil
}

func (p Parts) networks() []*network.Network {
	return slices.DeleteFunc([]*network.Network{p.Embedding, p.EdgeFilter, p.Classifier}, func(n *network.Network) bool { return n == nil })
}

// Parts returns the finder's own parts. They are closed with it, and the caller must not close them.
func (f *Finder) Parts() Parts { return f.parts }

// Options returns the options, with the defaults filled in. An infinity has become the largest float32.
func (f *Finder) Options() Options { return f.options }

// Device returns the GPU that an automatic device prefers, as "cuda:N", or else "cpu".
func (f *Finder) Device() string { return f.home }

// Columns returns the names of the columns that the finder needs, and of those that it reads only if
// they are there. The columns r, phi and eta can be derived from x, y and z. A finder with a module
// map also needs the event's Module.
func (f *Finder) Columns() (needed, optional []string) {
	if f.parts.Map != nil {
		needed = []string{"x", "y", "z"}
	}
	for _, n := range f.parts.networks() {
		own, ifPresent := n.Columns()
		needed, optional = appendNew(needed, own), appendNew(optional, ifPresent)
	}
	return needed, optional
}

func appendNew(names, more []string) []string {
	for _, name := range more {
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// To returns a finder whose parts are already on a device, and which an automatic device runs there.
// The two finders share their host memory, and each is closed by itself.
func (f *Finder) To(ctx context.Context, dev *device.Device) (*Finder, error) {
	var moved *Finder
	_, err := use(ctx, dev, f, func(c *engine.Call) bool {
		c.Prefer(f.home)
		var err error
		if moved, err = New(ctx, f.parts, f.options); err != nil {
			c.Fail(err)
			return false
		}
		moved.home = c.Where()
		moved.mapFor(c)
		for _, n := range moved.parts.networks() {
			c.Fail(n.Upload(ctx, (*device.Device)(c.Device()), network.Options{Precision: f.options.Precision}))
		}
		return true
	})
	if err != nil {
		moved.Close()
		return nil, err
	}
	return moved, nil
}

// mapFor returns the module map on the side where a call runs.
func (f *Finder) mapFor(c *engine.Call) *modulemap.Map {
	if f.parts.Map == nil || !c.OnGPU() {
		return f.parts.Map
	}
	f.mapLock.Lock()
	defer f.mapLock.Unlock()
	if f.mapsOn[c.Where()] == nil {
		moved, err := f.parts.Map.To(c.Context(), (*device.Device)(c.Device()))
		c.Fail(err)
		f.mapsOn[c.Where()] = moved
	}
	return f.mapsOn[c.Where()]
}

// Close frees the finder's GPU memory, once its running calls have ended. It may be called more than once.
func (f *Finder) Close() {
	if f == nil {
		return
	}
	f.lifetime.Close(func() {
		for _, n := range f.parts.networks() {
			n.Close()
		}
		for _, m := range f.mapsOn {
			m.Close()
		}
	})
}

var errNoFinder = fault.Value("the finder is missing")

// use runs a call during which a finder stays open.
func use[Result any](ctx context.Context, dev *device.Device, f *Finder, work func(*engine.Call) Result) (Result, error) {
	if f == nil || f.mapsOn == nil {
		return *new(Result), errNoFinder
	}
	return engine.Use(ctx, (*engine.Device)(dev), &f.lifetime, "finder", work)
}
