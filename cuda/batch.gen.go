// Code generated from ops/batch.cu by `make kernels`. DO NOT EDIT.

package cuda

type Splicing int32

const (
	SplicingBytes     Splicing = 0
	SplicingWords     Splicing = 1
	SplicingIntegers  Splicing = 2
	SplicingReals     Splicing = 3
	SplicingPositions Splicing = 4
	SplicingOffsets   Splicing = 5
	SplicingIds       Splicing = 6
	SplicingLabels    Splicing = 7
)

type Strand struct {
	From      Ptr[byte]
	To        Ptr[byte]
	Wide      bool
	Splicing  Splicing
	Count     int32
	Extent    int32
	Shift     int32
	FirstTile int32
}

const StrandTile = 2048

type SpliceArgs struct {
	Strands     Ptr[Strand]
	StrandCount int32
	TileCount   int32
	Mailbox     Ptr[Mailbox]
}

type Seam struct {
	Track int32
	Entry int32
}

type FindSeamsArgs struct {
	Offsets    Ptr[int32]
	Entries    Ptr[int32]
	TrackCount int32
	Firsts     Ptr[int32]
	SeamCount  int32
	Seams      Ptr[Seam]
}

var SpliceStrands = Kernel[SpliceArgs]{Module: "batch", Name: "splice_strands", Cooperative: false}
var FindSeams = Kernel[FindSeamsArgs]{Module: "batch", Name: "find_seams", Cooperative: false}
