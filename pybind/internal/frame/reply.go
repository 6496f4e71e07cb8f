package frame

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"runtime/debug"

	"github.com/trackgraph/trackgraph/gocore"
)

var exceptions = []struct {
	sentinel error
	name     string
}{
	{gocore.ErrInvalidValue, "ValueError"},
	{gocore.ErrInvalidType, "TypeError"},
	{gocore.ErrOutOfMemory, "MemoryError"},
	{fs.ErrNotExist, "FileNotFoundError"},
	{fs.ErrPermission, "PermissionError"},
}

// Reply runs work and returns a JSON list of its values, or an object with the name of a Python
// exception and its message. gopy's own errors would all be RuntimeError, and a panic would abort.
func Reply(work func() ([]any, error)) (text string) {
	defer func() {
		if cause := recover(); cause != nil {
			text = failure(fmt.Errorf("%w: %v\n%s", gocore.ErrInternal, cause, debug.Stack()))
		}
	}()
	values, err := work()
	if err != nil {
		return failure(err)
	}
	if len(values) == 0 {
		return "[]"
	}
	encoded, err := json.Marshal(values)
	if err != nil {
		return failure(err)
	}
	return string(encoded)
}

func failure(err error) string {
	name := "RuntimeError"
	for _, exception := range exceptions {
		if errors.Is(err, exception.sentinel) {
			name = exception.name
			break
		}
	}
	encoded, _ := json.Marshal(map[string]string{"exception": name, "message": Message(err)}) // Strings always encode.
	return string(encoded)
}
