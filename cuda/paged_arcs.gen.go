// Code generated from ops/paged_arcs.cuh by `make kernels`. DO NOT EDIT.

package cuda

const SavedBytes = 160

type Stage int32

const (
	StageRun    Stage = 0
	StageTurn   Stage = 1
	StageResume Stage = 2
)

type Paging struct {
	Stage         Stage
	Table         FragmentTable
	PauseFrom     uint32
	PieceCost     int32
	ResidentShare float32
	AllReadable   bool
	Saved         Ptr[byte]
	Turn          Listed
}
