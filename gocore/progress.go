package gocore

import "context"

type progressKey struct{}

// WithProgress returns a context under which long calls report their progress to a function. It is
// called on the caller's goroutine, and should return quickly. Each algorithm chooses its own unit
// of work.
func WithProgress(ctx context.Context, report func(done, total int)) context.Context {
	return context.WithValue(ctx, progressKey{}, report)
}

// ReportProgress calls the function that WithProgress put in a context, if there is one.
func ReportProgress(ctx context.Context, done, total int) {
	if report, ok := ctx.Value(progressKey{}).(func(done, total int)); ok && report != nil {
		report(done, total)
	}
}
