package slack_test

import (
	"context"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"towline/bot/slack"
	"towline/commands"
	"towline/internal/message"
	"towline/internal/snapshot"
	"towline/test/lab"
	"towline/test/slackfake"
)

var deploys = message.Place{Channel: slackfake.Deploys}

var stalled = message.Document{
	Tone:    message.Broken,
	Title:   "postgres is stalled",
	Context: []string{"prod-eu", "HelmRelease db/postgres"},
	Since:   time.Date(2026, 3, 4, 2, 15, 0, 0, time.UTC),
	Text:    "The upgrade timed out after 10m. Flux will not try again.",
	Sections: []message.Section{
		{Facts: []snapshot.Fact{{Label: "Impact", Text: "The old version is still serving."}, {Label: "Blocks", Text: "web, api"}}},
	},
	Buttons: []message.Button{{Label: "Reset", Command: "reset", Primary: true}, {Label: "Diff", Command: "diff"}},
}

func text(s string) message.Document { return message.Document{Text: s} }

// unhurried starts a stand-in and a client that wait for no rate limit.
func unhurried(t *testing.T, options slackfake.Options) (*slackfake.Server, *slack.Client) {
	t.Helper()
	options.Speedup = slackfake.Unhurried
	fake := slackfake.New(t, options)
	return fake, slack.New(fake.ClientOptions())
}

// post sends a document and returns it as the stand-in shows it.
func post(t *testing.T, fake *slackfake.Server, client *slack.Client, to message.Place, document message.Document) slackfake.Message {
	t.Helper()
	posted, err := client.Post(t.Context(), to, "key", document)
	must(t, err)
	return fake.Wait(t, func(m slackfake.Message) bool { return m.TS == posted.ID })
}

func postedAs(m slackfake.Message) message.Posted {
	return message.Posted{Channel: m.Channel, ID: m.TS}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantAll(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("%q is missing from:\n%.2000s", part, got)
		}
	}
}

// recorder is a commands.Handler that hands its invocations to the test.
type recorder struct {
	mu   sync.Mutex
	got  []commands.Invocation
	then func(context.Context, commands.Invocation)
}

func (r *recorder) Handle(ctx context.Context, invocation commands.Invocation) {
	r.mu.Lock()
	r.got = append(r.got, invocation)
	r.mu.Unlock()
	if r.then != nil {
		r.then(ctx, invocation)
	}
}

func (r *recorder) all() []commands.Invocation {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.got)
}

func (r *recorder) wait(t *testing.T, text string) commands.Invocation {
	t.Helper()
	index := func() int {
		return slices.IndexFunc(r.all(), func(i commands.Invocation) bool { return i.Text == text })
	}
	lab.Eventually(t, "the command "+text, func() bool { return index() >= 0 })
	return r.all()[index()]
}

// run runs a listener until stop, which waits for the commands under way, or until the test ends.
func run(t *testing.T, listener *slack.Listener) (stop func()) {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan error, 1)
	go func() { ended <- listener.Run(ctx) }()
	stop = sync.OnceFunc(func() {
		cancel()
		if err := <-ended; err != nil {
			t.Errorf("Run: %v", err)
		}
	})
	t.Cleanup(stop)
	lab.Eventually(t, "the listener to connect", listener.Connected)
	return stop
}
