// Code generated from graph/survey.cu by `make kernels`. DO NOT EDIT.

package cuda

const TopExponent = 2047

type SurveyArgs struct {
	Grid       GridLink
	Rows       Rows
	Loops      Ptr[int32]
	Sample     Ptr[float64]
	SampleSize int32
}

type Findings struct {
	Loops     uint64
	Asymmetry uint64
	Heaviest  int32
	Lightness int32
	BadTarget bool
	BadWeight bool
	Unsorted  bool
	Repeats   bool
}

var Survey = Kernel[SurveyArgs]{Module: "survey", Name: "survey", Cooperative: true}
