package pybind

import (
	"github.com/klauspost/compress/zstd"

	"github.com/trackgraph/trackgraph/gocore/device"
)

// compressZstd returns the data as one zstd frame with a checksum. pyarrow verifies such a
// checksum, but has no option to write one.
func compressZstd(data []byte) ([]byte, error) {
	// The frame is no larger than the data, give or take its headers, and is copied as it grows.
	if err := device.CheckHostMemory(2 * len(data)); err != nil {
		return nil, err
	}
	encoder, err := zstd.NewWriter(nil, zstd.WithEncoderCRC(true), zstd.WithZeroFrames(true),
		zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1))
	if err != nil {
		return nil, err
	}
	return encoder.EncodeAll(data, nil), nil
}
