// Code generated from ops/resident_arcs.cuh by `make kernels`. DO NOT EDIT.

package cuda

const SummedPieceArcs = 128
