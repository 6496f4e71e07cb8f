package graphio

import (
	"bytes"
	"compress/gzip"
	"errors"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/trackgraph/trackgraph/gocore"
	"github.com/trackgraph/trackgraph/gocore/array"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
	"github.com/trackgraph/trackgraph/gocore/internal/text"
)

// verify checks that a parser either blames the file or gives arrays that fit together.
func verify(t *testing.T, data []byte, parse func(*file) (Contents, error)) {
	contents, err := engine.Run(t.Context(), nil, func(c *engine.Call) (Contents, error) {
		return parse(&file{File: text.File{Call: c, Path: "fuzzed", Data: slices.Clone(data)}})
	})
	if err != nil {
		require.ErrorIs(t, err, gocore.ErrInvalidValue)
		require.ErrorContains(t, err, "fuzzed")
		return
	}
	edges := contents.Target.Len()
	if contents.Weights.Type() != array.Absent {
		require.Equal(t, edges, contents.Weights.Len())
	}
	if contents.Offsets.Type() != array.Absent {
		offsets := values[int64](t, contents.Offsets)
		require.True(t, slices.IsSorted(offsets))
		require.Equal(t, []int64{0, int64(edges)}, []int64{offsets[0], offsets[len(offsets)-1]})
		for _, target := range values[int32](t, contents.Target) {
			require.Less(t, uint32(target), uint32(len(offsets)-1))
		}
		return
	}
	require.Equal(t, edges, contents.Source.Len())
	require.True(t, slices.IsSorted(contents.Names))
	if contents.Names != nil || contents.VertexIDs.Type() != array.Absent {
		for _, position := range slices.Concat(values[int64](t, contents.Source), values[int64](t, contents.Target)) {
			require.Less(t, uint64(position), uint64(len(contents.Names)+contents.VertexIDs.Len()))
		}
	}
}

func fuzzText(f *testing.F, format Format, seeds ...string) {
	for _, seed := range seeds {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		verify(t, data, func(in *file) (Contents, error) { return in.parse(Options{Format: format, Directed: Yes}) })
	})
}

func FuzzEdgeList(f *testing.F) {
	fuzzText(f, EdgeList, "", "# from to\n1\t2\r\n2 3.0 # why\n", "A title\nweight;dst;src\n0,5;1;2\n;;\n",
		"\ufeff\"a \"\"b\",c,1e3\nc,d,-2\n", "\xff\xfe1\x00 \x002\x00", "1|2|3.25\r4|5|6\r", ",u,v\n0,1,2\n",
		"% bip unweighted\n% 2 2 2\n1 1\n2 1\n", "a b {'weight': 2}\n", "Source,Target,Type\n#a,b,Undirected\n", "\"V1\" \"V2\"\n\"1\" 5 6\n")
}

func FuzzMatrixMarket(f *testing.F) {
	fuzzText(f, MatrixMarket, "%%MatrixMarket matrix coordinate real symmetric\n% c\n3 3 2\n2 1 .5\n3 3 1e-3\n",
		"%%MatrixMarket matrix coordinate pattern general\n2 2 1\n1 2", "%%MatrixMarket matrix coordinate integer general\n2 2 9\n1 2 3.0\n")
}

func FuzzMETIS(f *testing.F) {
	fuzzText(f, METIS, "% ring\n3 3\n2 3\n1 3\n1 2\n", "3 1 11 2\n1 1 2 5\n1 1 1 5\n1 1\n")
}

func FuzzDIMACS(f *testing.F) {
	fuzzText(f, DIMACS, "c roads\np sp 3 2\na 1 2 5\nc more\na 3 1 7\n", "p sp 0 0", "p sp 2 1\na,1,2,0.5")
}

func FuzzOptionsAndDetectedFormats(f *testing.F) {
	f.Add([]byte("title\na;b;c\n1;2;0,5\n"), ";", ",", "B", 0, uint8(1), uint8(Yes), uint8(No))
	f.Add([]byte("x y\ny z\n"), "", "", "", 1, uint8(0), uint8(No), uint8(Yes))
	f.Add([]byte("c\np sp 2 1\na 1 2 5\n"), "", ".", "", -1, uint8(0), uint8(Detect), uint8(Detect))
	f.Fuzz(func(t *testing.T, data []byte, separator, decimal, source string, target int, skip, header, stringIDs uint8) {
		options := Options{
			Separator: separator, Decimal: decimal, SkipLines: int(skip), Header: Choice(header), StringIDs: Choice(stringIDs),
		}
		if target >= 0 {
			options.Columns = []Column{{Name: source}, {Position: target}}
		}
		if options.check() == nil {
			verify(t, data, func(in *file) (Contents, error) { return in.parse(options) })
		}
	})
}

func FuzzGzip(f *testing.F) {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, err := writer.Write(bytes.Repeat([]byte("1 2\n"), 2000))
	require.NoError(f, errors.Join(err, writer.Close()))
	f.Add(packed.Bytes())
	f.Add(packed.Bytes()[:packed.Len()/2])
	f.Fuzz(func(t *testing.T, data []byte) {
		verify(t, data, func(in *file) (Contents, error) {
			if err := in.unpack(); err != nil {
				return Contents{}, err
			}
			return in.parse(Options{})
		})
	})
}

func FuzzGraphalytics(f *testing.F) {
	f.Add([]byte("1\n2\n3\n"), []byte("1 2 0.5\n"))
	f.Add([]byte("id\n70\n-4\n9\n"), []byte("9 70\n-4 8\n"))
	f.Fuzz(func(t *testing.T, vertexData, edgeData []byte) {
		verify(t, edgeData, func(edges *file) (Contents, error) {
			listed, declared, err := (&file{File: text.File{Call: edges.Call, Path: "fuzzed.v", Data: vertexData}}).parseVertices()
			if err != nil {
				return listed, err
			}
			contents, _, err := edges.parseEdgeList(Options{}, declared)
			contents.VertexIDs = listed.Source
			return contents, err
		})
	})
}

func FuzzBinary(f *testing.F) {
	offsets := mem.AsBytes([]uint64{0, 1})
	f.Add(binaryFile(2, 2, offsets, mem.AsBytes([]uint32{1, 0})))
	f.Add(binaryFile(2, 2, offsets, mem.AsBytes([]uint32{1, 7, 0, 9})))
	f.Add(binaryFile(2, 2, mem.AsBytes([]uint32{0, 2}), offsets, mem.AsBytes([]uint32{1, 1})))
	f.Add(binaryFile(1<<61, 1<<62))
	f.Fuzz(func(t *testing.T, data []byte) {
		for format := range binaryLayouts {
			verify(t, data, func(in *file) (Contents, error) { return in.parse(Options{Format: format}) })
		}
	})
}
