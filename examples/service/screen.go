package main

import (
	"errors"

	flatbuffers "github.com/google/flatbuffers/go"
)

// Arrow's reader allocates whatever a message's metadata claims, outside its allocator, and Go
// cannot survive that failing. So the claims are counted first.
const (
	mostMetadataBytes = 64 << 10
	mostTables        = 256 // messages, fields and key-value pairs, in all
)

// Slots and values from Arrow's Message.fbs and Schema.fbs.
const (
	messageKind, messageHeader, messageBodyLength, messageMetadata = 6, 8, 10, 12
	schemaFields, schemaMetadata                                   = 6, 8
	fieldType, fieldChildren, fieldMetadata                        = 8, 14, 16

	kindSchema                   = 1
	typeBinaryView, typeUtf8View = 23, 24 // They claim any number of buffers.
	continuation                 = -1
)

var errMetadata = errors.New("the stream's metadata is damaged, or describes more than an event")

// screen reads the metadata of an Arrow IPC stream. A stream that is cut short is left to the reader.
func screen(stream []byte) (err error) {
	defer func() {
		if recover() != nil { // FlatBuffers has no other way to report an offset out of range.
			err = errMetadata
		}
	}()
	left := allowance(mostTables)
	for len(stream) >= 8 {
		if flatbuffers.GetInt32(stream) == continuation {
			stream = stream[4:]
		}
		size := int(flatbuffers.GetInt32(stream))
		if stream = stream[4:]; size <= 0 || size > len(stream) {
			return nil
		}
		message := flatbuffers.Table{Bytes: stream[:size:size], Pos: flatbuffers.GetUOffsetT(stream)}
		if size > mostMetadataBytes || !left.coversMessage(message) {
			return errMetadata
		}
		body := min(uint64(message.GetInt64Slot(messageBodyLength, 0)), uint64(len(stream)-size))
		stream = stream[size+int(body):]
	}
	return nil
}

// allowance is the number of tables that may still come.
type allowance int

func (a *allowance) coversMessage(message flatbuffers.Table) bool {
	if *a--; *a < 0 || !a.covers(message, messageMetadata, nil) {
		return false
	}
	if message.GetByteSlot(messageKind, 0) != kindSchema {
		return true
	}
	header := flatbuffers.UOffsetT(message.Offset(messageHeader))
	var schema flatbuffers.Table
	message.Union(&schema, header)
	return header != 0 && a.covers(schema, schemaMetadata, nil) && a.covers(schema, schemaFields, a.coversField)
}

func (a *allowance) coversField(field flatbuffers.Table) bool {
	kind := field.GetByteSlot(fieldType, 0)
	return kind != typeBinaryView && kind != typeUtf8View &&
		a.covers(field, fieldMetadata, nil) && a.covers(field, fieldChildren, a.coversField)
}

// covers counts the tables in a slot's vector, and then what each of them holds.
func (a *allowance) covers(parent flatbuffers.Table, slot flatbuffers.VOffsetT, each func(flatbuffers.Table) bool) bool {
	at := flatbuffers.UOffsetT(parent.Offset(slot))
	if at == 0 {
		return true
	}
	count := parent.VectorLen(at)
	*a -= allowance(count)
	for i := 0; i < count && *a >= 0 && each != nil; i++ {
		if !each(flatbuffers.Table{Bytes: parent.Bytes, Pos: parent.Indirect(parent.Vector(at) + flatbuffers.UOffsetT(4*i))}) {
			return false
		}
	}
	return *a >= 0
}
