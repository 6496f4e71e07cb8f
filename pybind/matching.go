package pybind

import (
	"context"

	"github.com/trackgraph/trackgraph/gocore/device"
	"github.com/trackgraph/trackgraph/gocore/matching"
	"github.com/trackgraph/trackgraph/gocore/track"
)

// judged gives Python the counts at once, and a handle by which it can ask for the tables.
type judged struct {
	Counts matching.Counts
	OnGPU  bool
	Tables *matching.Judgement
}

func judge(ctx context.Context, dev *device.Device, tracks track.Tracks, truth matching.Truth, options matching.Options) (judged, error) {
	judgement, err := matching.Judge(ctx, dev, tracks, truth, options)
	if err != nil {
		return judged{}, err
	}
	return judged{judgement.Counts(), judgement.OnGPU(), judgement}, nil
}

// judgedTables takes the names of the variables only so that Python's frame has room for their means.
func judgedTables(ctx context.Context, dev *device.Device, j *matching.Judgement, _ []string) (matching.Report, error) {
	return j.Report(ctx, dev)
}
