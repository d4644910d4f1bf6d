//go:build bench && linux

package bench

import (
	"flag"
	"fmt"
	"slices"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"towline/k8s/api"
	"towline/test/lab"
	"towline/test/lab/fluxfake"
	"towline/test/slackfake"
)

var duration = flag.Duration("duration", 20*time.Minute, "how long the soak lasts")

const (
	beat     = 100 * time.Millisecond
	readings = 20
	// deploying is how many releases take turns to deploy. Each gets a stored history at its first turn.
	deploying = 100
	// incidentBeats is the time between failures, each of which lasts half of it.
	incidentBeats = 60
	commandBeats  = 50
	previewBeats  = 20
	// warmUp is how long it takes until incidents are collected as fast as they are made.
	warmUp = 90 * time.Second
)

// level is something that must stop growing, apart from some noise.
type level struct {
	name  string
	read  func() float64
	noise func(before float64) float64
	seen  []float64
}

func share(part float64) func(float64) float64 {
	return func(before float64) float64 { return part * before }
}

func count(most float64) func(float64) float64 { return func(float64) float64 { return most } }

// TestSoak compares the end of a long run with its start, after a warm-up.
func TestSoak(t *testing.T) {
	if *duration < readings*time.Second {
		t.Fatalf("DURATION is %v; it takes at least %ds", *duration, readings)
	}
	f := newFleet(t)
	// Closed incidents are collected within the run, not after 30 days.
	f.Config.Incidents.Retention.Duration, f.Config.Incidents.ReopenWithin.Duration = time.Minute, time.Minute
	b := f.start()
	f.Slack.WaitConnected(t)
	c := &churn{fleet: f}
	levels := []*level{
		{name: "Resident MiB", read: b.resident, noise: share(0.1)},
		{name: "Heap goal MiB", read: func() float64 { return b.metric("go_memstats_next_gc_bytes") / (1 << 20) }, noise: share(0.2)},
		{name: "Goroutines", read: func() float64 { return b.metric("go_goroutines") }, noise: count(5)},
		{name: "Incidents", read: func() float64 { return f.stored("incidents") }, noise: count(3)},
		// A deleted release's history is kept for up to an hour, and a command's record for a day.
		{name: "Histories beyond one a deployed release", read: func() float64 { return max(0, f.stored("deployhistories")-float64(c.deployed())) }, noise: count(0)},
		{name: "Requests beyond one a command", read: func() float64 { return max(0, f.stored("requests")-float64(c.commands)) }, noise: count(0)},
	}
	var result table
	head := []string{"Time"}
	for _, l := range levels {
		head = append(head, l.name)
	}
	result.head(head...)
	progress("warming up for %v, then soaking for %v", warmUp, *duration)
	c.run(warmUp)
	b.profile("warm", func() {})
	start := time.Now()
	for range readings {
		c.run(*duration / readings)
		row := []string{time.Since(start).Round(time.Second).String()}
		for _, l := range levels {
			l.seen = append(l.seen, l.read())
			row = append(row, fmt.Sprintf("%.0f", l.seen[len(l.seen)-1]))
		}
		progress("%v", row)
		result.row(row...)
	}
	b.profile("soaked", func() {})
	fmt.Printf("\n%s\n%d reconciles, %d deploys, %d failures, %d previews and %d commands gave %d threads.\n\n",
		&result, c.beats, c.beats/2, c.failures, c.previews, c.commands, len(f.Slack.Threads()))

	for _, l := range levels {
		if first, last := median(l.seen[:readings/4]), median(l.seen[readings-readings/4:]); last > first+l.noise(first) {
			t.Errorf("%s grew from %.0f to %.0f", l.name, first, last)
		}
	}
	b.Await("a thread for each failure", func() bool { return len(f.Slack.Threads()) >= c.failures })
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

func (f *fleet) stored(resource string) float64 {
	list, err := f.server.Metadata.Resource(api.GroupVersion.WithResource(resource)).Namespace(f.Install.Namespace).List(f.t.Context(), metav1.ListOptions{})
	lab.Must(f.t, err)
	return float64(len(list.Items))
}

// churn is a busy cluster: reconciles, deploys, failures that are mended, previews that come and go, and commands.
type churn struct {
	*fleet
	beats, failures, previews, commands int
	preview                             *fluxfake.Release
}

// deployed counts the releases that have had a deploy.
func (c *churn) deployed() int { return deploying + min(c.failures, channels) + c.previews }

func (c *churn) run(length time.Duration) {
	paced(int(length/beat), beat, func(int) {
		c.step(c.beats)
		c.beats++
	})
	c.flux.Drain()
}

func (c *churn) step(n int) {
	// Of each namespace, the first two releases deploy, the third fails, and the others only reconcile.
	const deployers, failer = deploying / channels, deploying / channels
	if release := n % *size; release%perNamespace > failer {
		c.releases[release].Pass()
	}
	turn := n / 2 % deploying
	if release := c.releases[turn/deployers*perNamespace+turn%deployers]; n%2 == 0 {
		release.Upgrade(fmt.Sprint("registry.example.com/app:", n))
	} else {
		release.Succeed()
	}
	switch release := c.releases[n/incidentBeats%channels*perNamespace+failer]; n % incidentBeats {
	case 0:
		c.failures++
		release.Upgrade(fmt.Sprint("registry.example.com/broken:", n))
		release.Fail("")
	case incidentBeats / 2:
		release.Upgrade(fmt.Sprint("registry.example.com/app:", n))
		release.Succeed()
	}
	if n%previewBeats == 0 {
		if c.preview != nil {
			c.preview.Delete()
		}
		c.preview = c.flux.Install(fluxfake.Spec{Namespace: namespaceOf(0), Name: fmt.Sprint("preview-", n), Revisions: 1})
		c.previews++
	}
	if n%commandBeats == 0 {
		commands := []string{"status", "history " + nameOf(0), "diff " + nameOf(1), "drift " + nameOf(perNamespace-1), "why " + nameOf(failer)}
		c.Slack.As(personOf(c.commands)).Slash(slackfake.Deploys, commands[c.commands%len(commands)])
		c.commands++
	}
}
