// Command finder opens a saved track finder, and prints the tracks of one event.
//
//	go run ./examples/finder [-device cuda] finder.safetensors hits.csv
//
// The CSV file has a header and a row for each hit. Each line of the output lists the indices of one
// track's hits.
package main

import (
	"context"
	"encoding/csv"
	"flag"
	"fmt"
	"log"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/trackgraph/trackgraph/gocore/array"
	"github.com/trackgraph/trackgraph/gocore/device"
	"github.com/trackgraph/trackgraph/gocore/finder"
	"github.com/trackgraph/trackgraph/gocore/network"
)

func main() {
	deviceName := flag.String("device", "auto", `"auto", "cpu", "cuda" or "cuda:N"`)
	if flag.Parse(); flag.NArg() != 2 {
		log.Fatal("usage: finder [-device NAME] FINDER.safetensors HITS.csv")
	}
	if err := run(context.Background(), *deviceName, flag.Arg(0), flag.Arg(1)); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, deviceName, finderPath, hitsPath string) error {
	dev, err := device.Open(deviceName)
	if err != nil {
		return err
	}
	defer dev.Close()
	f, err := finder.Load(ctx, finderPath)
	if err != nil {
		return err
	}
	defer f.Close()

	needed, optional := f.Columns()
	columns, err := readColumns(hitsPath, slices.Concat(needed, optional, []string{"x", "y", "z", "r", "radius", "module"}))
	if err != nil {
		return err
	}
	tracks, err := f.Find(ctx, dev, finder.Event{Columns: columns, Radius: columns["radius"], Module: columns["module"]})
	if err != nil {
		return err
	}
	defer tracks.Close()
	lists, err := tracks.Lists()
	for _, hits := range lists {
		fmt.Println(strings.Trim(fmt.Sprint(hits), "[]"))
	}
	return err
}

// readColumns reads the wanted columns that the file has. Module ids are integers, and the rest float32.
func readColumns(path string, wanted []string) (network.Hits, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	rows, err := csv.NewReader(file).ReadAll()
	if err != nil || len(rows) == 0 {
		return nil, err
	}
	columns := network.Hits{}
	for i, name := range rows[0] {
		switch {
		case name == "module":
			columns[name], err = parseColumn(rows[1:], i, func(cell string) (uint64, error) { return strconv.ParseUint(cell, 10, 64) })
		case slices.Contains(wanted, name):
			columns[name], err = parseColumn(rows[1:], i, func(cell string) (float32, error) {
				value, err := strconv.ParseFloat(cell, 32)
				return float32(value), err
			})
		}
		if err != nil {
			return nil, fmt.Errorf("%s, column %s: %w", path, name, err)
		}
	}
	return columns, nil
}

func parseColumn[T array.Element](rows [][]string, column int, parse func(string) (T, error)) (_ array.Array, err error) {
	values := make([]T, len(rows))
	for i := 0; i < len(rows) && err == nil; i++ {
		values[i], err = parse(rows[i][column])
	}
	return array.Of(values), err
}
