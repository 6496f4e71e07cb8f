package trackfit

import (
	"github.com/trackgraph/trackgraph/cuda"
	"github.com/trackgraph/trackgraph/gocore/internal/engine"
)

// fitOnGPU runs cuda/tracking/fit.cu, and returns false if that hands the input back.
func (in input) fitOnGPU(c *engine.Call, out output) bool {
	args := cuda.FitArgs{
		Grid: c.Link(), Offsets: engine.Ptr[int32](c.ToGPU(in.offsets)), Entries: engine.Integers(c.ToGPU(in.entries)),
		TrackCount: int32(out.valid.Len()), EntryCount: int32(in.entries.Len()), HitCount: int32(in.x.Len()),
		X: engine.Reals(c.ToGPU(in.x)), Y: engine.Reals(c.ToGPU(in.y)), Z: engine.Reals(c.ToGPU(in.z)),
		Across: cuda.ByHit{Values: engine.Reals(c.ToGPU(in.across)), All: in.ResolutionAcross},
		Along:  cuda.ByHit{Values: engine.Reals(c.ToGPU(in.along)), All: in.ResolutionAlong},
		Endcap: engine.Ptr[uint8](c.ToGPU(in.endcap)), BarrelEnd: BarrelEnd, Field: in.Field, Material: in.Material,
		Stations: engine.Scratch[cuda.Station](c, in.entries.Len()), Ndf: engine.Ptr[int32](out.ndf), Valid: engine.Ptr[bool](out.valid),
	}
	for i, values := range out.parameters {
		args.Parameters[i] = engine.Ptr[float32](values)
	}
	engine.Launch(c, cuda.FitTracks, max(out.valid.Len(), in.entries.Len()), args)
	return c.Wait()
}
