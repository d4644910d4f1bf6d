package commands

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"strings"
	"time"

	"k8s.io/utils/clock"

	"towline/config"
	"towline/internal/metrics"
	"towline/internal/redact"
	"towline/internal/snapshot"
	"towline/k8s/api"
)

// Objects finds Flux objects, plain Helm releases and workloads.
type Objects interface {
	// Get reads an object afresh. A missing one is snapshot.ErrNotFound.
	Get(ctx context.Context, ref snapshot.Ref) (*snapshot.Object, error)
	// List gives a cluster's objects in one namespace, or in all for "".
	List(ctx context.Context, cluster, namespace string) ([]*snapshot.Object, error)
}

// Incidents lists the incidents that are kept, open and closed.
type Incidents interface {
	Incidents(ctx context.Context) ([]api.Incident, error)
}

// Collection keeps custom resources of one kind, with the errors of package store.
type Collection[T any] interface {
	Get(ctx context.Context, name string) (*T, error)
	List(ctx context.Context, selector string) ([]T, error)
	Create(ctx context.Context, object *T) error
	Update(ctx context.Context, object *T) error
	Delete(ctx context.Context, name string) error
}

// Events leaves a Kubernetes Event on an object.
type Events interface {
	Record(ctx context.Context, on snapshot.Ref, reason, note string) error
}

// Runner runs commands. It is the only way to, and it checks each one's right first.
type Runner struct {
	Config   config.Config
	Commands List
	Objects  Objects
	Clock    clock.PassiveClock
	Log      *slog.Logger
	// Metrics, Incidents and Events may be nil, and in the terminal so may Requests.
	Metrics   *metrics.Metrics
	Incidents Incidents
	Events    Events
	Requests  Collection[api.Request]

	// The rest serves chat only.

	Reviewer  Reviewer
	Directory Directory
	// Channels is needed only where the configuration confines a channel by its #name.
	Channels Channels
}

func (r *Runner) clusters() []string {
	names := []string{r.Config.Cluster}
	for _, further := range r.Config.Clusters {
		names = append(names, further.Name)
	}
	return names
}

func (r *Runner) newCall(parsed line, way Way, out output) *Call {
	return &Call{
		Cluster: parsed.flags[clusterFlag.Name], Namespace: parsed.flags[namespaceFlag.Name],
		Args: parsed.args, Reason: parsed.reason, Way: way, Now: r.Clock.Now(),
		runner: r, command: parsed.command, flags: parsed.flags, out: out, doubtful: parsed.doubtful,
	}
}

// check finds out whether a resolved call may go ahead, and at what risk.
func (c *Call) check(ctx context.Context) (risks []string, err error) {
	if c.command.Right.acts && c.runner.Config.ReadOnly {
		return nil, refuse("This Towline is read-only, so %s is turned off.", c.command.Name)
	}
	c.Reason = cleanReason(c.Reason)
	if c.command.Check == nil {
		return nil, nil
	}
	c.implied = nil
	return c.command.Check(ctx, c)
}

// run does the work of a call that has passed every check.
func (c *Call) run(ctx context.Context) error {
	err := c.guard(ctx, c.command.Run)
	if err == nil && c.command.Right.acts {
		c.runner.Log.InfoContext(ctx, "command acted", c.logged()...)
		c.leaveEvents(ctx)
	}
	if err != nil || c.command.Follow == nil {
		return err
	}
	return c.guard(ctx, c.command.Follow)
}

// guard keeps a fault in one command from ending the alerts.
func (c *Call) guard(ctx context.Context, step func(context.Context, *Call) error) (err error) {
	defer func() {
		if fault := recover(); fault != nil {
			c.runner.Log.ErrorContext(ctx, "command panicked", "command", c.command.Name, "fault", redact.Text(fmt.Sprint(fault)), "stack", string(debug.Stack()))
			err = fmt.Errorf("%s ran into a fault of Towline's own, which its log describes", c.command.Name)
		}
	}()
	return step(ctx, c)
}

// deeds lists all that the call does.
func (c *Call) deeds() []deed {
	var deeds []deed
	for _, target := range c.Targets {
		deeds = append(deeds, deed{c.command.Name, target.Ref})
	}
	if len(deeds) == 0 {
		deeds = append(deeds, deed{c.command.Name, c.Subject})
	}
	return append(deeds, c.implied...)
}

func (c *Call) leaveEvents(ctx context.Context) {
	note := fmt.Sprintf("%s by %s (%s)", c.summary(), c.Asker.Name, c.Asker.User)
	if approver := c.request.Spec.Approver; approver != nil {
		note += fmt.Sprintf(", approved by %s (%s)", approver.Name, approver.User)
	}
	told := map[snapshot.Ref]bool{}
	for _, done := range c.deeds() {
		if c.runner.Events == nil || told[done.object] || !done.object.Kind.IsFlux() && !done.object.Kind.IsWorkload() {
			continue
		}
		told[done.object] = true
		reason := capital(done.command) + "Requested"
		if err := c.runner.Events.Record(ctx, done.object, reason, note); err != nil {
			c.runner.Log.WarnContext(ctx, "could not leave an Event", "object", done.object.Key(), "error", err)
		}
	}
}

// finish records how a call ended, and tells the person of an error.
func (c *Call) finish(ctx context.Context, err error) {
	c.conclude(stateAfter(err), err)
	c.report(ctx, err)
}

// report logs and counts the state of the call's request, and tells the person of an error.
func (c *Call) report(ctx context.Context, err error) {
	outcome, level := strings.ToLower(string(c.request.Spec.State)), slog.LevelInfo
	if c.request.Spec.State == api.RequestRefused {
		level = slog.LevelWarn
	}
	c.runner.Log.Log(ctx, level, "command "+outcome, append(c.logged(), "detail", c.request.Spec.Outcome)...)
	if !c.request.Spec.State.Waiting() {
		c.runner.Metrics.Command(c.request.Spec.Command, outcome)
	}
	if err != nil && !errors.Is(err, ErrReported) && c.Way != Terminal {
		_ = c.Reply(ctx, explain(err)) // the output logs its own failures
	}
}

func (c *Call) logged() []any {
	spec := c.request.Spec
	fields := []any{"command", spec.Command, "person", spec.By.Name, "user", spec.By.User, "slackID", spec.By.SlackID,
		"way", spec.Way, "channel", spec.Channel, "request", c.request.Name}
	if c.Subject.Cluster != "" {
		fields = append(fields, "target", c.Subject.Key())
	}
	if spec.Approver != nil {
		fields = append(fields, "approver", spec.Approver.User)
	}
	return fields
}

// pause waits in real time, which passes even where the injected clock stands still.
func pause(ctx context.Context, length time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(length):
		return nil
	}
}
