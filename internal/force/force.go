// Package force lets tests and benchmarks override how a paged graph fetches its edges, and which
// kernels run a network. It lies outside gocore so that the bindings can reach it, and users cannot.
package force

import "context"

// Strategy is how the edges that are not resident reach the GPU.
type Strategy string

// The strategies.
const (
	Chosen Strategy = ""
	Direct Strategy = "direct"
	Stream Strategy = "stream"
	Gather Strategy = "gather"
	// Unpinned chooses as usual, but without page-locked memory.
	Unpinned Strategy = "unpinned"
)

// Paging is the zero value unless something is forced.
type Paging struct {
	Strategy Strategy
	// Missing is the least share of the edges that is kept off the GPU, whatever the limit allows.
	Missing float64
	// NoReplacement leaves the static region as it is.
	NoReplacement bool
}

type key struct{}

// With returns a context under which graphs are paged as given, for their whole life.
func With(ctx context.Context, paging Paging) context.Context {
	return context.WithValue(ctx, key{}, paging)
}

// From returns what a context forces.
func From(ctx context.Context) Paging {
	paging, _ := ctx.Value(key{}).(Paging)
	return paging
}
