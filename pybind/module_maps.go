package pybind

// The functions here stand in for those of modulemap whose types cannot cross as they are.

import (
	"context"

	"github.com/trackgraph/trackgraph/gocore/device"
	"github.com/trackgraph/trackgraph/gocore/modulemap"
)

type moduleMapFacts struct {
	Triplets, Modules int
	Convention        modulemap.Convention
	Device            string
}

func factsOfModuleMap(m *modulemap.Map) moduleMapFacts {
	return moduleMapFacts{m.Len(), m.NumModules(), m.Convention(), m.Device()}
}

// readModuleMap takes the path as bytes, because it need not be UTF-8.
func readModuleMap(ctx context.Context, dev *device.Device, path []uint8, options modulemap.Options) (*modulemap.Map, error) {
	return modulemap.ReadText(ctx, dev, string(path), options)
}

func moduleMapText(m *modulemap.Map, first, limit int) []uint8 {
	return m.AppendText(nil, first, limit)
}

func addModuleMaps(ctx context.Context, dev *device.Device, first, second *modulemap.Map) (*modulemap.Map, error) {
	return modulemap.Sum(ctx, dev, []*modulemap.Map{first, second})
}
