// Code generated from core/element.cuh by `make kernels`. DO NOT EDIT.

package cuda

type Element int32

const (
	ElementAbsent   Element = 0
	ElementBoolean  Element = 1
	ElementInt8     Element = 2
	ElementInt16    Element = 3
	ElementInt32    Element = 4
	ElementInt64    Element = 5
	ElementUint8    Element = 6
	ElementUint16   Element = 7
	ElementUint32   Element = 8
	ElementUint64   Element = 9
	ElementFloat16  Element = 10
	ElementBfloat16 Element = 11
	ElementFloat32  Element = 12
	ElementFloat64  Element = 13
)
