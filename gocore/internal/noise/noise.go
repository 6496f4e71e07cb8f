// Package noise holds the one rule for which particle ids stand for no particle.
//
// The id -1 is always noise. So is the id that the caller names, which is 0 by default. Data that
// marks noise with -1 often numbers its particles from 0. So if both ids occur and the caller has
// not said which id is noise, the input is refused.
package noise

import (
	"slices"

	"github.com/trackgraph/trackgraph/cuda"
	"github.com/trackgraph/trackgraph/gocore/internal/fault"
)

// Rule is what the caller has said about noise.
type Rule cuda.NoiseRule

// Of returns the rule for the fields Noise and NoiseIsDeclared of a public struct.
func Of(id int64, isDeclared bool) Rule { return Rule{Id: id, IsDeclared: isDeclared || id != 0} }

// Holds reports whether a particle id stands for no particle.
func (r Rule) Holds(id int64) bool { return id == r.Id || id == -1 }

// Check returns an error if the particle ids leave open whether 0 is a particle.
func (r Rule) Check(ids []int64) error {
	if r.IsDeclared || !slices.Contains(ids, -1) || !slices.Contains(ids, 0) {
		return nil
	}
	return fault.Value("{ParticleID} has both 0 and -1 (or a null), so 0 may be a particle or noise; " +
		"pass {Noise: -1} if it is a particle, or {NoiseIsDeclared: true} if it is noise")
}
