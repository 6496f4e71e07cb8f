// Package safetensors writes and reads files in the safetensors format, with a checksum.
//
// Such a file is the length of a JSON header in 8 bytes, that header, and then the tensors' bytes.
// The checksum is the metadata entry "sha256". It is the hash of the whole file with that entry's
// digits set to 0, so it covers the header too.
package safetensors

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/trackgraph/trackgraph/gocore/internal/fault"
	"github.com/trackgraph/trackgraph/gocore/internal/mem"
)

// Tensor is a host array of float32, int64 or uint64 with a name and a shape.
type Tensor struct {
	Name   string
	Shape  []int
	Values mem.Array
}

type entry struct {
	Type    string `json:"dtype"`
	Shape   []int  `json:"shape"`
	Offsets [2]int `json:"data_offsets"`
}

const (
	metadataKey, checksumKey = "__metadata__", "sha256"
	lengthBytes              = 8
	largestHeader            = 100 << 20
)

var (
	typeNames = map[mem.Type]string{mem.Float32: "F32", mem.Int64: "I64", mem.Uint64: "U64"}
	noDigest  = strings.Repeat("0", 2*sha256.Size)

	errOtherFormat = fault.Value("it is not a safetensors file, or its header is damaged")
)

// Encode returns a file's contents. The same arguments always give the same bytes.
func Encode(metadata map[string]string, tensors []Tensor) ([]byte, error) {
	// Wider types come first, which keeps every tensor aligned.
	tensors = slices.Clone(tensors)
	slices.SortFunc(tensors, func(a, b Tensor) int {
		return cmp.Or(b.Values.Type().Size()-a.Values.Type().Size(), cmp.Compare(a.Name, b.Name))
	})
	metadata = maps.Clone(metadata)
	metadata[checksumKey] = noDigest
	entries, size := map[string]any{metadataKey: metadata}, 0
	for _, t := range tensors {
		entries[t.Name] = entry{typeNames[t.Values.Type()], append([]int{}, t.Shape...), [2]int{size, size + len(t.Values.Bytes())}}
		size += len(t.Values.Bytes())
	}
	header, err := json.Marshal(entries)
	if err != nil {
		return nil, err
	}
	header = append(header, bytes.Repeat([]byte{' '}, -len(header)&7)...)
	file, err := mem.Make[byte](lengthBytes + len(header) + size)
	if err != nil {
		return nil, err
	}
	file = append(binary.LittleEndian.AppendUint64(file[:0], uint64(len(header))), header...)
	for _, t := range tensors {
		file = append(file, t.Values.Bytes()...)
	}
	at := digestOffset(file, noDigest)
	copy(file[at:], digestOf(file, at))
	return file, nil
}

// digestOffset returns where a checksum's digits stand in a file, or -1.
func digestOffset(file []byte, digest string) int {
	key := `"` + checksumKey + `":"`
	if at := bytes.Index(file, []byte(key+digest)); at >= 0 && len(digest) == len(noDigest) {
		return at + len(key)
	}
	return -1
}

func digestOf(file []byte, digestAt int) string {
	hash := sha256.New()
	for _, part := range [][]byte{file[:digestAt], []byte(noDigest), file[digestAt+len(noDigest):]} {
		hash.Write(part)
	}
	return hex.EncodeToString(hash.Sum(nil))
}

// File is a file whose header has been read, but not yet verified.
type File struct {
	Metadata map[string]string

	whole, data []byte
	entries     map[string]json.RawMessage
}

// Open reads a file's header.
func Open(file []byte) (*File, error) {
	if len(file) < lengthBytes || binary.LittleEndian.Uint64(file) > uint64(min(len(file)-lengthBytes, largestHeader)) {
		return nil, errOtherFormat
	}
	end := lengthBytes + int(binary.LittleEndian.Uint64(file))
	f := &File{whole: file, data: file[end:]}
	if json.Unmarshal(file[lengthBytes:end], &f.entries) != nil {
		return nil, errOtherFormat
	}
	if metadata, has := f.entries[metadataKey]; has && json.Unmarshal(metadata, &f.Metadata) != nil {
		return nil, errOtherFormat
	}
	delete(f.entries, metadataKey)
	return f, nil
}

// Digest returns the checksum that the file states.
func (f *File) Digest() string { return f.Metadata[checksumKey] }

// Tensors verifies the checksum, and returns copies of the tensors in the order of their names.
func (f *File) Tensors() (tensors []Tensor, err error) {
	if at := digestOffset(f.whole, f.Digest()); at < 0 || digestOf(f.whole, at) != f.Digest() {
		return nil, fault.Value("its checksum does not match, so it is damaged or has been changed")
	}
	left := len(f.data) // Tensors that overlap must not multiply the memory that a file takes.
	for _, name := range slices.Sorted(maps.Keys(f.entries)) {
		var e entry
		if json.Unmarshal(f.entries[name], &e) != nil {
			return nil, errOtherFormat
		}
		kind, first, limit := e.elementType(), e.Offsets[0], e.Offsets[1]
		if kind == mem.Absent || first < 0 || limit < first || limit > len(f.data) || limit-first > left || (limit-first)%kind.Size() != 0 {
			return nil, fault.Value("its tensor %s has a type or a place that is not allowed", name)
		}
		left -= limit - first
		values, err := mem.NewHost(nil, kind, (limit-first)/kind.Size())
		if err != nil {
			return nil, err
		}
		copy(values.Bytes(), f.data[first:limit])
		tensors = append(tensors, Tensor{name, e.Shape, values})
	}
	return tensors, nil
}

func (e entry) elementType() mem.Type {
	for kind, name := range typeNames {
		if name == e.Type {
			return kind
		}
	}
	return mem.Absent
}
