// Code generated from tracking/select.cu by `make kernels`. DO NOT EDIT.

package cuda

type SelectArgs struct {
	Grid        GridLink
	Offsets     Ptr[int32]
	Mask        Ptr[uint8]
	TrackCount  int32
	EntryCount  int32
	Labels      Ptr[int32]
	HitCount    int32
	KeptOffsets Ptr[int32]
	KeptEntries Ptr[int32]
	Numbers     Ptr[int32]
	KeptLabels  Ptr[int32]
}

type SelectReport struct {
	Tracks  int32
	Entries int32
}

var SelectTracks = Kernel[SelectArgs]{Module: "select", Name: "select_tracks", Cooperative: true}
