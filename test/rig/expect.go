package rig

import (
	"regexp"
	"strings"
)

// ExpectTold checks every card and reply that the bot has posted, in order, against one pattern each.
func (r *Rig) ExpectTold(patterns ...string) {
	r.t.Helper()
	told := r.Told()
	matches := len(told) == len(patterns)
	for i := 0; matches && i < len(told); i++ {
		matches = regexp.MustCompile(patterns[i]).MatchString(told[i])
	}
	if !matches {
		r.t.Fatalf("the bot posted\n  %s\nwant\n  %s\n\n%s", strings.Join(told, "\n  "), strings.Join(patterns, "\n  "), r.Slack.Transcript())
	}
}

// ExpectCard checks what a thread's card shows now.
func (r *Rig) ExpectCard(thread int, texts ...string) {
	r.t.Helper()
	threads := r.Slack.Threads()
	for _, text := range texts {
		if thread >= len(threads) || !strings.Contains(threads[thread].Text, text) {
			r.t.Fatalf("card %d lacks %q:\n%s", thread, text, r.Slack.Transcript())
		}
	}
}
