package pybind

import (
	"encoding/json"
	"errors"

	"github.com/trackgraph/trackgraph/gocore/array"
	"github.com/trackgraph/trackgraph/gocore/graphio"
	"github.com/trackgraph/trackgraph/pybind/internal/frame"
)

// ParseGraph takes the bytes of a path, which need not be UTF-8, and graphio.Options in JSON. It
// returns the contents' arrays, followed by the offsets and the bytes of any names.
func ParseGraph(address int64, deviceName string, optionsJSON string) string {
	return frame.Serve(address, deviceName, func(c *frame.Call) error {
		var options graphio.Options
		path, err := array.Values[uint8](c.In[0])
		if err := errors.Join(err, json.Unmarshal([]byte(optionsJSON), &options)); err != nil {
			return err
		}
		contents, err := graphio.Parse(c.Context, c.Device, string(path), options)
		c.Return(contents.Source, contents.Offsets, contents.Target, contents.Weights, contents.VertexIDs)
		c.Report(contents.Directed)
		if contents.Names == nil {
			return err
		}
		offsets := make([]int64, len(contents.Names)+1)
		for i, name := range contents.Names {
			offsets[i+1] = offsets[i] + int64(len(name))
		}
		text := make([]uint8, 0, offsets[len(contents.Names)])
		for _, name := range contents.Names {
			text = append(text, name...)
		}
		return errors.Join(frame.Clone(c, offsets), frame.Clone(c, text))
	})
}

// ChooseEdgeColumns takes a table's names and the wanted columns in JSON, and reports positions.
func ChooseEdgeColumns(address int64, deviceName string, headerJSON, wantedJSON string) string {
	return frame.Serve(address, deviceName, func(c *frame.Call) error {
		var header []string
		var wanted []graphio.Column
		if err := errors.Join(json.Unmarshal([]byte(headerJSON), &header), json.Unmarshal([]byte(wantedJSON), &wanted)); err != nil {
			return err
		}
		positions, err := graphio.ChooseColumns(header, wanted)
		c.Report(positions)
		return err
	})
}
