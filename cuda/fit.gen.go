// Code generated from tracking/fit.cu by `make kernels`. DO NOT EDIT.

package cuda

type ByHit struct {
	Values Reals
	All    float64
}

type Station struct {
	Arc float64
	Hit int32
}

type FitArgs struct {
	Grid       GridLink
	Offsets    Ptr[int32]
	Entries    Integers
	TrackCount int32
	EntryCount int32
	X          Reals
	Y          Reals
	Z          Reals
	Across     ByHit
	Along      ByHit
	Endcap     Ptr[uint8]
	HitCount   int32
	BarrelEnd  float64
	Field      float64
	Material   float64
	Stations   Ptr[Station]
	Parameters [7]Ptr[float32]
	Ndf        Ptr[int32]
	Valid      Ptr[bool]
}

var FitTracks = Kernel[FitArgs]{Module: "fit", Name: "fit_tracks", Cooperative: true}
