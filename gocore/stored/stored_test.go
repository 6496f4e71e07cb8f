package stored_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trackgraph/trackgraph/gocore"
	"github.com/trackgraph/trackgraph/gocore/array"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
	"github.com/trackgraph/trackgraph/gocore/matching"
	"github.com/trackgraph/trackgraph/gocore/stored"
	"github.com/trackgraph/trackgraph/gocore/track"
)

const releases = "../../python/tests/stored"

type values struct{ Values []any }

// contents is the part of an entry in a release's expected.json that Go has too.
type contents struct {
	Offsets, Hits values
	HitIDs        values `json:"hit_ids"`

	Directed  bool
	VertexIDs values `json:"vertex_ids"`
	Edges     struct{ Source, Target, Weight values }
}

func numbers(a array.Array) (v values) {
	floats := make([]float64, a.Len())
	mem.Convert(mem.Of(floats), mem.Array(a))
	for _, value := range floats {
		v.Values = append(v.Values, value)
	}
	return v
}

func readTracks(path string) (found contents, err error) {
	tracks, err := stored.ReadTracks(context.Background(), path)
	found.Offsets, found.Hits, found.HitIDs = numbers(tracks.Offsets), numbers(tracks.Hits), numbers(tracks.HitIDs)
	if found.HitIDs.Values == nil {
		found.HitIDs = found.Hits // as in Python
	}
	return found, err
}

func readGraph(path string) (found contents, err error) {
	g, vertices, err := stored.ReadGraph(context.Background(), nil, path)
	if err != nil {
		return found, err
	}
	defer g.Close()
	for index := range g.NumVertices() {
		var id any = float64(index)
		if vertices.Names != nil {
			id = vertices.Names[index]
		} else if vertices.IDs != nil {
			id = float64(vertices.IDs[index])
		}
		found.VertexIDs.Values = append(found.VertexIDs.Values, id)
	}
	byID := func(indices array.Array) (ids values) {
		for _, index := range numbers(indices).Values {
			ids.Values = append(ids.Values, found.VertexIDs.Values[int(index.(float64))])
		}
		return ids
	}
	edges, err := g.Edges(context.Background(), nil)
	found.Directed, found.Edges.Weight = g.Directed(), numbers(edges.Weights)
	found.Edges.Source, found.Edges.Target = byID(edges.Source), byID(edges.Target)
	return found, err
}

func TestTheFilesOfEveryReleaseOpenWhole(t *testing.T) {
	records, err := filepath.Glob(releases + "/*/expected.json")
	require.NoError(t, err)
	opened := 0
	for _, record := range records {
		text, err := os.ReadFile(record)
		require.NoError(t, err)
		var entries map[string]json.RawMessage
		require.NoError(t, json.Unmarshal(text, &entries))
		for name, entry := range entries {
			if filepath.Ext(name) != ".parquet" {
				continue
			}
			read, path := readTracks, filepath.Join(filepath.Dir(record), name)
			if strings.HasPrefix(name, "graph") {
				read = readGraph
			}
			var expected contents
			require.NoError(t, json.Unmarshal(entry, &expected))
			found, err := read(path)
			require.NoError(t, err)
			assert.Equal(t, expected, found, path)
			opened++
		}
	}
	assert.GreaterOrEqual(t, opened, 8)
}

func TestAGraphKeepsItsIDsWeightsAndParallelEdges(t *testing.T) {
	found, err := readGraph("testdata/accounts.parquet")
	require.NoError(t, err)
	var edges []string
	for i, source := range found.Edges.Source.Values {
		edges = append(edges, fmt.Sprintf("%.0f %.0f %v", source, found.Edges.Target.Values[i], found.Edges.Weight.Values[i]))
	}
	assert.ElementsMatch(t, []string{"520 17 5", "17 1099511627776 8", "520 17 70"}, edges)

	found, err = readGraph("testdata/empty.parquet")
	require.NoError(t, err)
	assert.Equal(t, contents{Directed: true}, found)
}

func TestTracksMayHoldOnlyIDsOrBeEmptyOrFillManyPages(t *testing.T) {
	tracks, err := stored.ReadTracks(t.Context(), "testdata/ids.parquet")
	require.NoError(t, err)
	ids, err := array.Values[uint64](tracks.HitIDs)
	require.NoError(t, err)
	assert.Equal(t, []uint64{7, 1<<63 + 1, 9}, ids)
	assert.Equal(t, tracks.HitIDs, tracks.Hits)
	assert.Equal(t, []any{0.0, 2.0, 2.0, 3.0}, numbers(tracks.Offsets).Values)

	for name, count := range map[string]int{"none": 0, "pages": 6000} {
		tracks, err = stored.ReadTracks(t.Context(), "testdata/"+name+".parquet")
		require.NoError(t, err)
		lists, err := tracks.Lists()
		require.NoError(t, err)
		assert.Equal(t, slices.Repeat([][]int64{{0, 1, 2, 3, 4, 5, 6}}, count), lists)
	}
}

// damage calls check with a copy of a file for each of its bytes, in which one bit of that is flipped.
func damage(t *testing.T, path string, check func(offset int, path string)) {
	t.Helper()
	whole, err := os.ReadFile(path)
	require.NoError(t, err)
	scratch := filepath.Join(t.TempDir(), "damaged.parquet")
	for offset := range whole {
		data := slices.Clone(whole)
		data[offset] ^= 1 << (offset % 8)
		require.NoError(t, os.WriteFile(scratch, data, 0o600))
		check(offset, scratch)
	}
}

func TestAFlippedBitNeverGivesOtherContents(t *testing.T) {
	for path, read := range map[string]func(string) (contents, error){"testdata/accounts.parquet": readGraph, "testdata/ids.parquet": readTracks} {
		expected, err := read(path)
		require.NoError(t, err)
		unnoticed := 0
		damage(t, path, func(offset int, path string) {
			if found, err := read(path); err != nil {
				require.ErrorIs(t, err, gocore.ErrInvalidValue, offset)
			} else {
				require.Equal(t, expected, found, offset)
				unnoticed++
			}
		})
		assert.LessOrEqual(t, unnoticed, len("trackgraph.crc32"), "only the marker is outside the checksum")
	}
}

func TestThePageChecksumsOfAnOlderReleaseAreVerified(t *testing.T) {
	caught := 0
	damage(t, releases+"/0.2.0/tracks.parquet", func(_ int, path string) {
		if _, err := readTracks(path); err != nil && strings.Contains(err.Error(), "checksum of a page") {
			caught++
		}
	})
	assert.Greater(t, caught, 50)
}

func TestErrorsNameTheFileAndTheCause(t *testing.T) {
	for path, cause := range map[string]string{
		"testdata/newer.parquet":    "upgrade trackgraph",
		"testdata/accounts.parquet": "holds no tracks",
		"testdata/write.py":         "not Parquet",
	} {
		_, err := readTracks(path)
		require.ErrorIs(t, err, gocore.ErrInvalidValue)
		assert.Regexp(t, "^"+path+": .*"+cause, err.Error())
	}
	_, err := readGraph("testdata/ids.parquet")
	require.ErrorContains(t, err, "holds no graph")
	_, err = readGraph("testdata/missing.parquet")
	require.ErrorIs(t, err, os.ErrNotExist)

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = stored.ReadTracks(ctx, "testdata/pages.parquet")
	require.ErrorIs(t, err, context.Canceled)
}

func TestStoredTracksAreNeverMatchedInTheWrongWay(t *testing.T) {
	ctx := context.Background()
	tracks, err := stored.ReadTracks(ctx, filepath.Join(releases, "0.2.0", "tracks.parquet"))
	require.NoError(t, err)
	assert.Equal(t, track.Rows, tracks.Holds)

	tracks = track.FromLists([][]int64{{0, 1, 2}})
	truth := matching.Truth{ParticleID: array.Of([]int64{7, 7, 7, 0, 0, 0}), HitIDs: array.Of([]int64{3, 4, 5, 0, 1, 2})}
	for holds, efficiency := range map[track.Entries]float64{track.Rows: 1, track.IDs: 0} {
		tracks.Holds = holds
		report, err := matching.Evaluate(ctx, nil, tracks, truth, matching.Options{})
		require.NoError(t, err)
		assert.InDelta(t, efficiency, report.Counts.Efficiency(), 0)
	}
	tracks.Holds, truth.HitIDs = track.IDs, array.Array{}
	_, err = matching.Evaluate(ctx, nil, tracks, truth, matching.Options{})
	assert.ErrorContains(t, err, "the tracks hold ids, but the hits have none")
}
