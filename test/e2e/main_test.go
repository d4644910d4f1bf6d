// Package e2e_test runs the whole bot against the lab and the Slack stand-in.
package e2e_test

import (
	"regexp"
	"strings"
	"testing"

	"towline/test/lab"
	"towline/test/rig"
)

func TestMain(m *testing.M) { lab.Main(m) }

// expectTold checks every card and reply that the bot has posted, in order, against one pattern each.
func expectTold(t *testing.T, r *rig.Rig, patterns ...string) {
	t.Helper()
	told := r.Told()
	matches := len(told) == len(patterns)
	for i := 0; matches && i < len(told); i++ {
		matches = regexp.MustCompile(patterns[i]).MatchString(told[i])
	}
	if !matches {
		t.Fatalf("the bot posted\n  %s\nwant\n  %s\n\n%s", strings.Join(told, "\n  "), strings.Join(patterns, "\n  "), r.Slack.Transcript())
	}
}

// expectCard checks what a thread's card shows now.
func expectCard(t *testing.T, r *rig.Rig, thread int, texts ...string) {
	t.Helper()
	threads := r.Slack.Threads()
	for _, text := range texts {
		if thread >= len(threads) || !strings.Contains(threads[thread].Text, text) {
			t.Fatalf("card %d lacks %q:\n%s", thread, text, r.Slack.Transcript())
		}
	}
}
