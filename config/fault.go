package config

import (
	"fmt"
	"strconv"

	"towline/internal/message"
)

// Fault is one thing that is wrong in a file.
type Fault struct {
	File string
	// Line is zero for a fault of the whole file.
	Line int
	// Key is a path such as "routes[0].channel", and may be empty.
	Key string
	// Problem names the cause and the cure.
	Problem string
}

func (f Fault) String() string {
	where := f.File
	if f.Line > 0 {
		where += ", line " + strconv.Itoa(f.Line)
	}
	if f.Key != "" {
		where += ": " + f.Key
	}
	return where + ": " + f.Problem
}

// Faults is all that is wrong in a file, by line. It is never empty.
type Faults []Fault

// Error keeps to one line.
func (f Faults) Error() string {
	if len(f) == 1 {
		return f[0].String()
	}
	return fmt.Sprintf(`%s (and %d more, which "towline check-config" lists)`, f[0], len(f)-1)
}

// quote shows what the file says, briefly and with nothing invisible.
func quote(text string) string { return strconv.Quote(message.Shorten(text, 80)) }
