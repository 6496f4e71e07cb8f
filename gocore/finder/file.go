package finder

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/trackgraph/trackgraph/gocore/array"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/fault"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
	"github.com/trackgraph/trackgraph/gocore/internal/safetensors"
	"github.com/trackgraph/trackgraph/gocore/modulemap"
	"github.com/trackgraph/trackgraph/gocore/network"
)

// A stored finder is a safetensors file. Its metadata has the format's name and version, and
// storedSettings as JSON. A network's weights have their own names after the network's role, as in
// "classifier.edge_encoder.0.weight". A map is the tensors "map.modules", "map.counts", "map.low" and
// "map.high".
const (
	formatName    = "trackgraph.TrackFinder"
	formatVersion = 1
)

type storedSettings struct {
	Options       Options                     `json:"options"`
	Networks      map[string]network.Settings `json:"networks"`
	MapConvention modulemap.Convention        `json:"map_convention,omitempty"`
}

func (p *Parts) byRole() map[string]**network.Network {
	return map[string]**network.Network{"embedding": &p.Embedding, "filter": &p.EdgeFilter, "classifier": &p.Classifier}
}

// Save writes the finder to one safetensors file, which has a checksum. The file appears under its
// name only once it is complete.
func (f *Finder) Save(ctx context.Context, path string) error {
	contents, err := f.Encode(ctx)
	if err != nil {
		return err
	}
	temporary := path + "." + rand.Text()[:8] + ".part"
	file, err := os.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	defer os.Remove(temporary)
	_, err = file.Write(contents)
	if err = cmp.Or(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(temporary, path)
}

// Load reads a file that Save or Python's TrackFinder.save has written. Nothing in the file is run.
func Load(ctx context.Context, path string) (*Finder, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if err := mem.Afford(int(info.Size())); err != nil {
		return nil, err
	}
	contents, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	f, err := Decode(ctx, contents)
	if err != nil {
		return nil, fmt.Errorf("%s cannot be loaded as a finder: %w", path, err)
	}
	return f, nil
}

// Encode returns the contents of the file that Save writes. Equal finders give the same bytes.
func (f *Finder) Encode(ctx context.Context) ([]byte, error) {
	return use(ctx, nil, f, func(c *engine.Call) []byte {
		settings := storedSettings{Options: f.options, Networks: map[string]network.Settings{}}
		var tensors []safetensors.Tensor
		for role, n := range f.parts.byRole() {
			if *n == nil {
				continue
			}
			settings.Networks[role] = (*n).Settings()
			for _, w := range (*n).Weights() {
				tensors = append(tensors, safetensors.Tensor{Name: role + "." + w.Name, Shape: w.Shape, Values: mem.Of(w.Values)})
			}
		}
		if m := f.parts.Map; m != nil {
			arrays, err := m.Arrays(ctx, nil)
			c.Fail(err)
			settings.MapConvention = m.Convention()
			tensors = append(tensors,
				safetensors.Tensor{Name: "map.modules", Shape: []int{m.Len(), 3}, Values: mem.Array(arrays.Modules)},
				safetensors.Tensor{Name: "map.counts", Shape: []int{m.Len()}, Values: mem.Array(arrays.Counts)},
				safetensors.Tensor{Name: "map.low", Shape: []int{m.Len(), modulemap.NumCuts}, Values: mem.Array(arrays.Low)},
				safetensors.Tensor{Name: "map.high", Shape: []int{m.Len(), modulemap.NumCuts}, Values: mem.Array(arrays.High)})
		}
		text, err := json.Marshal(settings)
		if c.Fail(err); c.Err() != nil {
			return nil
		}
		metadata := map[string]string{"format": formatName, "version": strconv.Itoa(formatVersion), "settings": string(text)}
		contents, err := safetensors.Encode(metadata, tensors)
		c.Fail(err)
		return contents
	})
}

// Decode is Load for the contents of a file.
func Decode(ctx context.Context, contents []byte) (*Finder, error) {
	file, err := safetensors.Open(contents)
	if err != nil {
		return nil, err
	}
	if file.Metadata["format"] != formatName {
		return nil, fault.Value("it is a safetensors file, but not one that a finder was saved to")
	}
	if version := file.Metadata["version"]; version != strconv.Itoa(formatVersion) {
		return nil, fault.Value("its format has version %q, and this trackgraph reads version %d; upgrade trackgraph", version, formatVersion)
	}
	tensors, err := file.Tensors()
	if err != nil {
		return nil, err
	}
	settings, decoder := storedSettings{Options: Options{KeepZeros: true}}, json.NewDecoder(strings.NewReader(file.Metadata["settings"]))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&settings); err != nil {
		return nil, fault.Value("its settings cannot be read: %v", err)
	}
	parts, err := settings.parts(ctx, tensors)
	if err != nil {
		return nil, err
	}
	return New(ctx, parts, settings.Options)
}

// parts are all on the host, so they need not be closed.
func (s storedSettings) parts(ctx context.Context, tensors []safetensors.Tensor) (parts Parts, err error) {
	weights, arrays := map[string][]network.Weight{}, modulemap.Arrays{Convention: s.MapConvention}
	ofMap := map[string]*array.Array{"map.modules": &arrays.Modules, "map.counts": &arrays.Counts, "map.low": &arrays.Low, "map.high": &arrays.High}
	for _, t := range tensors {
		role, name, _ := strings.Cut(t.Name, ".")
		if _, isNetwork := s.Networks[role]; isNetwork && t.Values.Type() == mem.Float32 {
			weights[role] = append(weights[role], network.Weight{Name: name, Shape: t.Shape, Values: mem.Slice[float32](t.Values)})
		} else if ofMap[t.Name] != nil && s.MapConvention != "" {
			*ofMap[t.Name] = array.Array(t.Values)
		} else {
			return parts, fault.Value("its tensor %s belongs to no part of a finder", t.Name)
		}
	}
	for role, settings := range s.Networks {
		n := parts.byRole()[role]
		if n == nil {
			return parts, fault.Value("its network %q has no role in a finder", role)
		}
		if *n, err = network.New(ctx, settings, weights[role]); err != nil {
			return parts, err
		}
	}
	if s.MapConvention != "" {
		parts.Map, err = modulemap.FromArrays(ctx, nil, arrays, modulemap.Options{})
	}
	return parts, err
}
