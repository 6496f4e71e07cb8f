package mem

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAMappedFileLargerThanMemoryCannotBeLocked(t *testing.T) {
	const size = 4 << 40 // It is all a hole.
	file, err := os.Create(filepath.Join(t.TempDir(), "sparse"))
	require.NoError(t, err)
	defer func() { assert.NoError(t, file.Close()) }()
	require.NoError(t, file.Truncate(size))
	mapped, err := syscall.Mmap(int(file.Fd()), 0, size, syscall.PROT_READ, syscall.MAP_PRIVATE)
	require.NoError(t, err)
	defer func() { assert.NoError(t, syscall.Munmap(mapped)) }()

	assert.False(t, CanLock(mapped))
	assert.True(t, CanLock(mapped[:checkEvery]))
	assert.True(t, CanLock(make([]byte, checkEvery)))
}
