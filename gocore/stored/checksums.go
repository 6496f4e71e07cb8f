package stored

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"hash/crc32"

	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/thrift/lib/go/thrift"
)

// verifyFile checks the CRC-32 of the whole file, which releases from 0.3.0 on put before the footer:
//
//	PAR1  pages  marker  CRC-32  footer  length of the footer  PAR1
func verifyFile(data []byte) error {
	const marker, tail = "trackgraph.crc32", 8
	if len(data) < tail {
		return damaged("it is too short")
	}
	footer := len(data) - tail - int(binary.LittleEndian.Uint32(data[len(data)-tail:]))
	pages, hasChecksum := bytes.CutSuffix(data[:max(footer-crc32.Size, 0)], []byte(marker))
	if hasChecksum && crc32.Update(crc32.ChecksumIEEE(pages), crc32.IEEETable, data[footer:]) != binary.LittleEndian.Uint32(data[footer-crc32.Size:]) {
		return damaged("its checksum does not match")
	}
	return nil
}

// verifyPages checks Parquet's own CRC-32 of each page, which is all that the tracks of 0.2.0 have.
// The Parquet library ignores it, so we walk the pages' headers ourselves.
func verifyPages(reader *file.Reader, data []byte) error {
	const sizeField, checksumField = 3, 4 // in PageHeader of parquet.thrift
	for group := range reader.NumRowGroups() {
		for index := range reader.MetaData().Schema.NumColumns() {
			chunk, err := reader.MetaData().RowGroup(group).ColumnChunk(index)
			if err != nil {
				return damaged(err)
			}
			first := cmp.Or(chunk.DictionaryPageOffset(), chunk.DataPageOffset())
			pages := &thrift.TMemoryBuffer{Buffer: bytes.NewBuffer(data[first:][:chunk.TotalCompressedSize()])}
			for pages.Len() > 0 {
				header, err := integerFields(thrift.NewTCompactProtocolConf(pages, nil))
				if err != nil {
					return damaged(err)
				}
				page := pages.Next(int(header[sizeField]))
				if checksum, ok := header[checksumField]; ok && uint32(checksum) != crc32.ChecksumIEEE(page) {
					return damaged("the checksum of a page does not match")
				}
			}
		}
	}
	return nil
}

// integerFields reads a Thrift struct, and returns its int32 fields by their numbers.
func integerFields(from *thrift.TCompactProtocol) (map[int16]int32, error) {
	for fields, ctx := map[int16]int32{}, context.Background(); ; {
		_, kind, number, err := from.ReadFieldBegin(ctx)
		switch {
		case err != nil || kind == thrift.STOP:
			return fields, err
		case kind == thrift.I32:
			fields[number], err = from.ReadI32(ctx)
		default:
			err = from.Skip(ctx, kind)
		}
		if err != nil {
			return nil, err
		}
	}
}
