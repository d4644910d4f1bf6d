// Package property runs property tests from a fixed seed, so that the same code always gets the same result.
package property

import (
	"flag"
	"testing"

	"pgregory.net/rapid"
)

// The command line is read later, so -rapid.seed still picks other cases.
func init() {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.nofailfile", "true")
}

// Check fails the test if holds fails for one of the cases that it draws.
func Check(t *testing.T, holds func(*rapid.T)) {
	t.Helper()
	rapid.Check(t, holds)
}
