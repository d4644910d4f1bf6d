// Package e2e_test runs the whole bot against the lab and the Slack stand-in.
package e2e_test

import (
	"testing"

	"towline/test/lab"
)

func TestMain(m *testing.M) { lab.Main(m) }
