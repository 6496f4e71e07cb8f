package main

import (
	"context"
	"errors"
	"io"
	"net/http"
	"os"
	"time"

	"github.com/trackgraph/trackgraph/gocore"
	"github.com/trackgraph/trackgraph/gocore/device"
	"github.com/trackgraph/trackgraph/gocore/trackbuild"
)

type limits struct {
	bytes    int64
	requests int
	time     time.Duration
}

type handler struct {
	device *device.Device // safe for concurrent use, so requests need no lock
	limits limits
	slots  chan struct{}
}

func newHandler(dev *device.Device, l limits) *handler {
	return &handler{dev, l, make(chan struct{}, l.requests)}
}

func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	// The request's context also ends when the client hangs up, and DWalk then stops.
	ctx, cancel := context.WithTimeout(r.Context(), h.limits.time)
	defer cancel()
	reply, err := h.answer(ctx, r.URL.RawQuery, http.MaxBytesReader(w, r.Body, h.limits.bytes))
	if err != nil {
		http.Error(w, err.Error(), status(err))
		return
	}
	w.Header().Set("Content-Type", "application/vnd.apache.arrow.stream")
	_, _ = w.Write(reply) // It fails only if nobody is left to tell.
}

func (h *handler) answer(ctx context.Context, query string, body io.Reader) ([]byte, error) {
	options, err := decodeOptions(query)
	if err != nil {
		return nil, err
	}
	// Taking a slot before reading bounds the memory of all requests together.
	select {
	case h.slots <- struct{}{}:
		defer func() { <-h.slots }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	// The server watches for a hang-up only once the body has been read to its end.
	request, err := io.ReadAll(body)
	if err != nil {
		return nil, err
	}
	event, err := decodeEvent(request, h.limits.bytes)
	if err != nil {
		return nil, err
	}
	tracks, err := trackbuild.DWalk(ctx, h.device, event, options)
	if err != nil {
		return nil, err
	}
	defer tracks.Close()
	return encodeTracks(tracks)
}

func status(err error) int {
	_, tooLarge := errors.AsType[*http.MaxBytesError](err)
	switch {
	case tooLarge:
		return http.StatusRequestEntityTooLarge
	case errors.Is(err, gocore.ErrInvalidValue), errors.Is(err, gocore.ErrInvalidType):
		return http.StatusBadRequest
	case errors.Is(err, os.ErrDeadlineExceeded):
		return http.StatusRequestTimeout
	case errors.Is(err, context.DeadlineExceeded), errors.Is(err, context.Canceled), errors.Is(err, gocore.ErrOutOfMemory):
		return http.StatusServiceUnavailable
	default:
		return http.StatusInternalServerError
	}
}
