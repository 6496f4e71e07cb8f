package cuda_test

import (
	"os"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trackgraph/trackgraph/cuda"
	"github.com/trackgraph/trackgraph/cuda/internal/sources"
)

func TestGeneratedFilesAreCurrent(t *testing.T) {
	files, err := sources.Read()
	require.NoError(t, err)
	require.NotEmpty(t, files)

	for _, file := range files {
		if file.IsModule() {
			ptx, err := cuda.PTX(file.Module())
			require.NoError(t, err)
			assert.True(t, strings.HasPrefix(string(ptx), sources.Header(file, files)),
				"the PTX of %s is stale: run `make kernels`", file.Name)
		}
	}

	want, err := sources.Declare(files)
	require.NoError(t, err)
	got, err := os.ReadFile(sources.GoFile)
	require.NoError(t, err)
	assert.Equal(t, string(want), string(got), "run `make kernels`")
}

func TestMachineCodeServesLaterMinorVersionsOnly(t *testing.T) {
	assert.Nil(t, cuda.Cubin("fit", 8, 0))
	cuda.MachineCode = fstest.MapFS{"fit.sm_80.cubin": {Data: []byte("80")}, "fit.sm_75.cubin": {Data: []byte("75")}}
	defer func() { cuda.MachineCode = nil }()
	for capability, want := range map[int]string{70: "", 75: "75", 80: "80", 89: "80", 90: "", 120: ""} {
		assert.Equal(t, want, string(cuda.Cubin("fit", capability/10, capability%10)), capability)
	}
	assert.Nil(t, cuda.Cubin("bfs", 8, 0))
}

func TestUntranslatableDeclarationsAreRefused(t *testing.T) {
	for _, declaration := range []string{"struct A { int32_t a, b; };", "using A = int32_t;"} {
		text := "\ninline namespace go {\n" + declaration + "\n}  // namespace go"
		_, err := sources.Declare([]sources.File{{Name: "a.cu", Text: text}})
		assert.ErrorContains(t, err, "cannot translate", declaration)
	}
}
