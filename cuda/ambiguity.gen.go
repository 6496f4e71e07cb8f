// Code generated from tracking/ambiguity.cu by `make kernels`. DO NOT EDIT.

package cuda

var Resolve = Kernel[ResolveArgs]{Module: "ambiguity", Name: "resolve", Cooperative: true}
