package access

import "context"

// Asker is whoever will read an answer, for code that must not show them more than they may get.
type Asker interface {
	May(ctx context.Context, question Question) bool
	// Require is May as an error that says how to get the right.
	Require(ctx context.Context, question Question) error
}
