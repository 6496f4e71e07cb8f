package mem

import (
	"io/fs"
	"math"
	"os"
	"path"
	"runtime/metrics"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"unsafe"
)

const (
	// heapArena is the step in which Go's heap takes addresses.
	heapArena = 64 << 20
	// smallRequest is more than a call on a small input asks for at once.
	smallRequest = 4 << 20
)

// spare returns the memory and the addresses that a request must leave for allocations that are not
// checked. A smaller request may leave less, so that it succeeds after a larger one was refused.
func spare(bytes int) (memory, addresses int) {
	if bytes >= checkEvery {
		return 64 << 20, 4 * heapArena
	}
	live, idle := heapSizes()
	if bytes >= smallRequest {
		// An idle heap is of no use to C and Python, which may allocate until the next check.
		return 32 << 20, max(2*heapArena-idle, checkEvery+2*smallRequest)
	}
	// Small calls reuse the heap's garbage. They need another arena only if the live heap is large.
	return 32 << 20, max(min(2*heapArena, 2*live-heapArena-checkEvery)-idle, 0)
}

func roomFor(bytes int) room {
	spareMemory, spareAddresses := spare(bytes)
	root := os.DirFS("/")
	r := memoryRoom(root)
	r.bytes -= spareMemory + unwritten()
	for _, l := range []struct {
		resource    int
		usage, name string
	}{
		{syscall.RLIMIT_AS, "VmSize:", "the limit on address space (ulimit -v)"},
		{syscall.RLIMIT_DATA, "VmData:", "the limit on data (ulimit -d)"},
	} {
		var limit syscall.Rlimit
		if syscall.Getrlimit(l.resource, &limit) != nil || limit.Cur > math.MaxInt {
			continue
		}
		used := sum(read(root, "proc/self/status"), l.usage) << 10
		r.lower(int(limit.Cur)-used-spareAddresses, l.name)
	}
	return r
}

// heapSizes returns the bytes that Go's last collection found in use, and the bytes that Go keeps
// for reuse. The latter may lie in pieces that are too short for a large block.
func heapSizes() (live, idle int) {
	sizes := []metrics.Sample{
		{Name: "/gc/heap/live:bytes"},
		{Name: "/memory/classes/heap/free:bytes"},
		{Name: "/memory/classes/heap/released:bytes"},
	}
	metrics.Read(sizes)
	return int(sizes[0].Value.Uint64()), int(sizes[1].Value.Uint64() + sizes[2].Value.Uint64())
}

// controller names the files of one version of control groups.
type controller struct {
	mount, limit, usage string
	fileCache           []string // in memory.stat; the kernel gives these pages up on demand
}

// controllers is keyed by the middle field of a line in /proc/self/cgroup.
var controllers = map[string]controller{
	"": {"sys/fs/cgroup", "memory.max", "memory.current", []string{"active_file", "inactive_file"}},
	"memory": {
		"sys/fs/cgroup/memory", "memory.limit_in_bytes", "memory.usage_in_bytes",
		[]string{"total_active_file", "total_inactive_file"},
	},
}

// memoryRoom looks at the machine, at the process's control group, and at all groups above that.
func memoryRoom(root fs.FS) room {
	r := room{bytes: math.MaxInt}
	if machine := read(root, "proc/meminfo"); strings.Contains(machine, "MemAvailable:") {
		r.lower(sum(machine, "MemAvailable:", "SwapFree:")<<10, "the machine's free memory")
	}
	for line := range strings.Lines(read(root, "proc/self/cgroup")) {
		_, line, _ = strings.Cut(strings.TrimSpace(line), ":")
		name, group, _ := strings.Cut(line, ":")
		c, ok := controllers[name]
		if !ok {
			continue
		}
		for folder := path.Join(c.mount, group); strings.HasPrefix(folder, c.mount); folder = path.Dir(folder) {
			// No limit is written as "max", or as nearly 2^63.
			if limit, err := strconv.Atoi(read(root, folder, c.limit)); err == nil && limit < math.MaxInt/2 {
				used, _ := strconv.Atoi(read(root, folder, c.usage))
				r.lower(limit-used+sum(read(root, folder, "memory.stat"), c.fileCache...), "the container's memory limit")
			}
		}
	}
	return r
}

// read returns nothing for a missing file, which sets no limit.
func read(root fs.FS, elements ...string) string {
	text, _ := fs.ReadFile(root, path.Join(elements...))
	return strings.TrimSpace(string(text))
}

// sum adds the numbers that follow some keys.
func sum(text string, keys ...string) (total int) {
	previous := ""
	for word := range strings.FieldsSeq(text) {
		if slices.Contains(keys, previous) {
			value, _ := strconv.Atoi(word)
			total += value
		}
		previous = word
	}
	return total
}

func resident(address uintptr) bool {
	var state byte
	page := address &^ uintptr(os.Getpagesize()-1)
	_, _, errno := syscall.Syscall(syscall.SYS_MINCORE, page, 1, uintptr(unsafe.Pointer(&state)))
	return errno != 0 || state&1 != 0
}
