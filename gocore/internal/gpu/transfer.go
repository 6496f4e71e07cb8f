package gpu

import (
	"context"
	"unsafe"
)

// An event's arrays are copied through page-locked memory of the queue's own, since the driver
// takes longer to set up such a copy from ordinary memory than to carry it out.
const stagingSize = 4 << 20

// stage returns some of the staging memory, or nil if it has no room.
func (q *Queue) stage(first, size int) []byte {
	if first+size > stagingSize || size == 0 {
		return nil
	}
	if q.staging == nil {
		memory, err := q.GPU.context.AllocatePinned(stagingSize)
		if err != nil {
			return nil // The copy is only slower.
		}
		q.staging = unsafe.Slice((*byte)(memory), stagingSize)
	}
	return q.staging[first : first+size]
}

// Stage returns page-locked memory to fill and to upload from, or nil if there is no room.
func (q *Queue) Stage(size int) []byte {
	staged := q.stage(q.staged, size)
	q.staged += len(staged)
	return staged
}

// Upload queues a copy to the GPU. Memory that is not page-locked has been read when it returns.
func (q *Queue) Upload(ctx context.Context, to uintptr, from []byte) error {
	return q.inPieces(ctx, from, func(piece []byte, offset uintptr) error {
		return q.GPU.context.Upload(to+offset, piece, q.stream)
	})
}

// Download copies to the host and waits.
func (q *Queue) Download(ctx context.Context, to []byte, from uintptr) error {
	q.GPU.Downloaded.Add(int64(len(to)))
	// Earlier uploads come first on the stream, so they are done with the staging memory by then.
	staged := q.stage(0, len(to))
	landing := staged
	if staged == nil {
		// A copy to ordinary memory blocks until earlier work ends, and could not be cancelled.
		if err := q.Wait(ctx); err != nil {
			return err
		}
		landing = to
	}
	err := q.inPieces(ctx, landing, func(piece []byte, offset uintptr) error {
		return q.GPU.context.Download(piece, from+offset, q.stream)
	})
	if err == nil {
		err = q.Wait(ctx)
	}
	copy(to, staged)
	return err
}

func (q *Queue) inPieces(ctx context.Context, host []byte, transfer func(piece []byte, offset uintptr) error) error {
	const pieceSize = 128 << 20
	q.busy = true
	for offset := 0; offset < len(host); offset += pieceSize {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := transfer(host[offset:min(offset+pieceSize, len(host))], uintptr(offset)); err != nil {
			return err
		}
	}
	return nil
}
