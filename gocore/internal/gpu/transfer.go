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

// padded rounds a size up to whole cache lines, since a copy to the middle of one is slower.
func padded(staged []byte) int { return (len(staged) + 63) &^ 63 }

// Stage returns page-locked memory to fill and to upload from, or nil if there is no room.
func (q *Queue) Stage(size int) []byte {
	staged := q.stage(q.staged, size)
	q.staged += padded(staged)
	return staged
}

// Upload queues a copy to the GPU. Memory that is not page-locked has been read when it returns.
func (q *Queue) Upload(ctx context.Context, to uintptr, from []byte) error {
	return q.inPieces(ctx, from, func(piece []byte, offset uintptr) error {
		return q.GPU.context.Upload(to+offset, piece, q.stream)
	})
}

// Copy is host memory, and the address on the GPU from which to fill it.
type Copy struct {
	To   []byte
	From uintptr
}

// Download makes copies to the host, and waits. Those that fit the staging memory share one wait, and
// are returned there for the caller to finish before the queue's next use. The others are nil.
func (q *Queue) Download(ctx context.Context, copies ...Copy) ([][]byte, error) {
	// Earlier uploads come first on the stream, so they are done with the staging memory by then.
	staged, used := make([][]byte, len(copies)), 0
	for i, c := range copies {
		q.GPU.Downloaded.Add(int64(len(c.To)))
		landing := q.stage(used, len(c.To))
		if staged[i], used = landing, used+padded(landing); landing == nil {
			// A copy to ordinary memory blocks until earlier work ends, and could not be cancelled.
			if err := q.Wait(ctx); err != nil {
				return nil, err
			}
			landing = c.To
		}
		if err := q.inPieces(ctx, landing, func(piece []byte, offset uintptr) error {
			return q.GPU.context.Download(piece, c.From+offset, q.stream)
		}); err != nil {
			return nil, err
		}
	}
	return staged, q.Wait(ctx)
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
