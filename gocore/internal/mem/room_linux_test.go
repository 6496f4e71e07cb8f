package mem

import (
	"math"
	"runtime"
	"runtime/debug"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"

	"github.com/trackgraph/trackgraph/gocore"
)

func TestTheTightestLimitDecides(t *testing.T) {
	const machine = "MemTotal: 900 kB\nMemAvailable: 70 kB\nSwapFree: 30 kB\n"
	for name, test := range map[string]struct {
		files map[string]string
		want  room
	}{
		"nothing to read": {nil, room{bytes: math.MaxInt}},
		"no limit": {map[string]string{
			"proc/meminfo": machine, "proc/self/cgroup": "4:memory:/\n0::/\n",
			"sys/fs/cgroup/memory.max": "max\n", "sys/fs/cgroup/memory/memory.limit_in_bytes": "9223372036854771712\n",
		}, room{100 << 10, "the machine's free memory"}},
		"version 2, limited by a parent": {map[string]string{
			"proc/meminfo": machine, "proc/self/cgroup": "0::/job/step\n",
			"sys/fs/cgroup/job/step/memory.max": "8000\n", "sys/fs/cgroup/job/step/memory.current": "1000\n",
			"sys/fs/cgroup/job/memory.max": "9000\n", "sys/fs/cgroup/job/memory.current": "8500\n",
			"sys/fs/cgroup/job/memory.stat": "anon 5000\nfile 3500\ninactive_file 2000\nactive_file 1000\n",
		}, room{3500, "the container's memory limit"}},
		"version 1, with the group mounted as the root": {map[string]string{
			"proc/meminfo": machine, "proc/self/cgroup": "5:cpu,cpuacct:/docker/1f\n4:memory:/docker/1f\n",
			"sys/fs/cgroup/memory/memory.limit_in_bytes": "9000\n", "sys/fs/cgroup/memory/memory.usage_in_bytes": "4000\n",
			"sys/fs/cgroup/memory/memory.stat": "inactive_file 1\ntotal_inactive_file 200\n",
		}, room{5200, "the container's memory limit"}},
	} {
		root := fstest.MapFS{}
		for path, text := range test.files {
			root[path] = &fstest.MapFile{Data: []byte(text)}
		}
		require.Equal(t, test.want, memoryRoom(root), name)
	}
}

func TestMoreThanAnyMachineHasIsRefused(t *testing.T) {
	_, err := NewHost(nil, Int64, 1<<44)
	require.ErrorIs(t, err, gocore.ErrOutOfMemory)
	require.ErrorContains(t, err, "140737488355328 more bytes")
}

func TestABlockIsCountedUntilItIsWrittenOrFreed(t *testing.T) {
	const size = 4 * checkEvery
	debug.FreeOSMemory()
	values, err := Make[byte](size)
	require.NoError(t, err)
	if resident(promised.blocks[0].address + size/2) {
		t.Skip("this kernel reports all pages as resident")
	}
	require.InDelta(t, size, unwritten(), size/16)
	for i := range size / 2 {
		values[i] = 1
	}
	require.InDelta(t, size/2, unwritten(), size/16)
	runtime.KeepAlive(values)
	runtime.GC()
	require.Zero(t, unwritten())
}

func BenchmarkLookAtTheSystem(b *testing.B) {
	for b.Loop() {
		roomFor(checkEvery)
	}
}
