package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestIDsAreTheFilesOwnInEveryFormat(t *testing.T) {
	for name, text := range map[string]string{
		"roads.txt": "1 2 1\n2 3 2\n1 3 5\n4 5 1\n",
		"roads.gr":  "p sp 5 4\na 1 2 1\na 2 3 2\na 1 3 5\na 4 5 1\n",
	} {
		path, printed := filepath.Join(t.TempDir(), name), &strings.Builder{}
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
		require.NoError(t, describe(t.Context(), printed, path, "1", "3"))
		assert.Equal(t, "5 vertices, 4 edges, 2 components\nhighest ranks: [3 5 2]\nshortest path: [1 2 3]\n", printed.String())
		assert.ErrorContains(t, describe(t.Context(), printed, path, "0", "3"), `"0" is not a vertex`)
	}
}
