// Code generated from core/kernel.cuh by `make kernels`. DO NOT EDIT.

package cuda

type Outcome int32

const (
	OutcomeDone       Outcome = 0
	OutcomeBadInput   Outcome = 1
	OutcomeOverBudget Outcome = 2
	OutcomeCancelled  Outcome = 3
	OutcomePaused     Outcome = 4
)

type Mailbox struct {
	Cancel  int32
	Outcome Outcome
	Report  [6]uint64
}

type Integers struct {
	Data Ptr[byte]
	Wide bool
}

type Reals struct {
	Data Ptr[byte]
	Wide bool
}
