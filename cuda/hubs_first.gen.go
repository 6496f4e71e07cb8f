// Code generated from graph/hubs_first.cu by `make kernels`. DO NOT EDIT.

package cuda

const DegreeClasses = 64

type HubArcsArgs struct {
	Grid      GridLink
	Rows      Rows
	HubDegree int64
}

type HubArcs struct {
	Count int64
}

type HubsFirstArgs struct {
	Grid       GridLink
	Out        Rows
	In         Rows
	Sweep      Sweep
	ClassSizes Ptr[uint32]
	Slots      Ptr[int32]
	Order      Ptr[int32]
	Offsets    Ptr[int64]
	Targets    Ptr[int32]
	Weights    Ptr[byte]
}

var CountHubArcs = Kernel[HubArcsArgs]{Module: "hubs_first", Name: "count_hub_arcs", Cooperative: true}
var HubsFirst = Kernel[HubsFirstArgs]{Module: "hubs_first", Name: "hubs_first", Cooperative: true}
