// Code generated from tracking/matching.cu by `make kernels`. DO NOT EDIT.

package cuda

import "unsafe"

const MaxVariables = 8

type ParticleRow struct {
	Id       int64
	FirstHit int32
	Hits     int32
	Tracks   int32
	IsTarget int32
}

type TrackRow struct {
	Position   int32
	Hits       int32
	Particle   int32
	CommonHits int32
	Matched    int64
}

// This compiles only while alignas adds no padding.
var _ [0]byte = [unsafe.Sizeof(TrackRow{}) % 8]byte{}

type MatchCounts struct {
	Targets       uint32
	Reconstructed uint32
	Duplicates    uint32
	Matched       uint32
	ScoredWeight  float64
	TotalWeight   float64
}

type MatchReport struct {
	Counts    MatchCounts
	Particles int32
	Tracks    int32
}

type MatchArgs struct {
	Grid                       GridLink
	Offsets                    Ptr[int32]
	Entries                    Integers
	TrackCount                 int32
	EntryCount                 int32
	ParticleIds                Integers
	Target                     Ptr[uint8]
	Weight                     Reals
	Variables                  [8]Reals
	VariableCount              int32
	X                          Ptr[float32]
	Y                          Ptr[float32]
	Z                          Ptr[float32]
	Noise                      NoiseRule
	HitCount                   int32
	Fraction                   float64
	MinHits                    int32
	MinParticleHits            int32
	MatchesByPurity            bool
	ReconstructsByPurity       bool
	ReconstructsByCompleteness bool
	FirstHits                  Ptr[int32]
	TableMask                  uint64
	Slots                      Ptr[uint32]
	Rows                       Ptr[int32]
	Owners                     Ptr[int32]
	Scored                     Ptr[uint8]
	EntryOwners                Ptr[int32]
	Judged                     Ptr[TrackRow]
	Tables                     Ptr[byte]
}

var MatchTracks = Kernel[MatchArgs]{Module: "matching", Name: "match_tracks", Cooperative: true}
