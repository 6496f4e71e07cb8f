// Code generated from graph/summaries.cu by `make kernels`. DO NOT EDIT.

package cuda

type ReachArgs struct {
	Grid      GridLink
	Distances Ptr[byte]
	Type      Element
	Count     int32
	Widened   Ptr[float64]
}

type Reach struct {
	Farthest float64
	Reached  int64
}

type SizesArgs struct {
	Grid    GridLink
	Labels  Ptr[int32]
	Count   int32
	Members Ptr[uint32]
	Sizes   Ptr[int64]
}

type MembersArgs struct {
	Grid      GridLink
	Labels    Ptr[int32]
	Count     int32
	Label     int64
	Positions Ptr[int32]
}

type TraceArgs struct {
	Predecessors Ptr[int32]
	Count        int32
	Last         int32
	Path         Ptr[int32]
	Mailbox      Ptr[Mailbox]
}

type Length struct {
	Value int64
}

var MeasureReach = Kernel[ReachArgs]{Module: "summaries", Name: "measure_reach", Cooperative: true}
var CountLabels = Kernel[SizesArgs]{Module: "summaries", Name: "count_labels", Cooperative: true}
var ListMembers = Kernel[MembersArgs]{Module: "summaries", Name: "list_members", Cooperative: true}
var TracePath = Kernel[TraceArgs]{Module: "summaries", Name: "trace_path", Cooperative: false}
