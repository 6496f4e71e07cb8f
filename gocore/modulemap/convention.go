package modulemap

import (
	"cmp"

	"github.com/trackgraph/trackgraph/gocore/internal/engine"
	"github.com/trackgraph/trackgraph/gocore/internal/fault"
)

// Convention names the formulas for deta and diff_dydx that a map's cuts are meant for. A map cannot
// be converted from one to the other, and it loses most true edges if it is used with the wrong one.
type Convention string

const (
	// MMG is the convention of ModuleMapGraph's map version 1.3, which ACTS reads. Its deta is the
	// second hit's eta minus the first's. Its diff_dydx is the first pair's dy/dx minus the second's.
	MMG Convention = "mmg"
	// Acorn is the convention of acorn's Python code, and of ModuleMapGraph up to version 1.2. It
	// negates deta, and it negates the first pair's dy/dx.
	Acorn Convention = "acorn"
)

// check allows the empty convention, which is one that was left out.
func (v Convention) check() error {
	if v != "" && v != MMG && v != Acorn {
		return fault.Value("{Convention} is %q, but must be %q or %q", v, MMG, Acorn)
	}
	return nil
}

// sign is the factor of the values that the conventions differ in.
func (v Convention) sign() float32 {
	if v == Acorn {
		return -1
	}
	return 1
}

// votes counts the halves of triplets whose cuts show each convention.
//
// On the line through two hits, z/r is the slope plus z0/r. So as r grows, eta falls if z0 is positive
// and rises if it is negative. The sign of dr is that of dphi times phiSlope. The product of a pair's
// four values is therefore negative in MMG, and positive in Acorn.
type votes struct{ mmg, acorn int }

// add counts the four ranges of a pair, unless one of them holds 0.
func (v *votes) add(low, high []float64) {
	sign := 1
	for i := range low {
		sign *= engine.One(low[i] > 0) - engine.One(high[i] < 0)
	}
	v.mmg += engine.One(sign < 0)
	v.acorn += engine.One(sign > 0)
}

// verdict returns the convention that has nine votes in ten, or the empty one.
func (v votes) verdict() Convention {
	switch {
	case v.mmg == v.acorn || max(v.mmg, v.acorn) < 9*min(v.mmg, v.acorn):
		return ""
	case v.mmg > v.acorn:
		return MMG
	default:
		return Acorn
	}
}

// settle returns a map's convention, from the one that the map shows and the one that the caller names.
func settle(shown, named Convention) (Convention, error) {
	switch {
	case shown == "" && named == "":
		return "", fault.Value(`the map's cuts do not show which convention they are in; pass {Convention: "mmg"} ` +
			`for ModuleMapGraph 1.3 and ACTS, or {Convention: "acorn"} for acorn and older maps`)
	case shown != "" && named != "" && shown != named:
		return "", fault.Value("the map is in the convention %q, but {Convention} is %q; a map cannot be converted, "+
			"so leave {Convention} out", shown, named)
	}
	return cmp.Or(shown, named), nil
}
