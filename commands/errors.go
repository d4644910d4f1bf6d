package commands

import (
	"errors"
	"fmt"

	"towline/internal/message"
)

// ErrReported ends a command that could not be done and has said so itself.
var ErrReported = errors.New("the command has reported its failure")

type usageError struct{ error }

func (e usageError) Unwrap() error { return e.error }

// BadInput is an error in what the person typed or supplied. It formats like fmt.Errorf.
func BadInput(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// ExitStatus is 0 for done, 2 for bad usage or input, and 1 for what could not be done.
func ExitStatus(err error) int {
	switch {
	case err == nil:
		return 0
	case errors.As(err, new(usageError)):
		return 2
	default:
		return 1
	}
}

// refusal is a no on grounds of who is asking, or where.
type refusal struct {
	reason string
	// cure is shown to the asker and not recorded.
	cure []message.Section
}

func (r refusal) Error() string { return r.reason }

func refuse(format string, args ...any) error { return refusal{reason: fmt.Sprintf(format, args...)} }
