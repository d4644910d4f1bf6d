package commands

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/resourceversion"

	"towline/internal/message"
	"towline/k8s/api"
)

const (
	// redeliveryWindow is longer than Slack goes on delivering an event.
	redeliveryWindow = 25 * time.Hour
	// mostRequests bounds actions, refusals and reads each on their own, so that nobody without rights can push out an action.
	mostRequests = 2000
)

// Recover takes up the requests that were running when the bot last stopped, and follows them in the background until
// they or ctx end; wait blocks until then. Call it before the first Handle. Reach gives a way to answer someone at a place.
func (r *Runner) Recover(ctx context.Context, reach func(place message.Place, userID string) Responder) (wait func(), err error) {
	requests, err := r.Requests.List(ctx, api.OpenLabel)
	var following sync.WaitGroup
	for i := range requests {
		request := &requests[i]
		if spec := request.Spec; spec.State == api.RequestRunning && r.wellFormed(request) {
			call := r.recall(request, reach(message.Place{Channel: spec.Channel, Thread: spec.Thread}, spec.By.SlackID))
			following.Go(func() { call.settle(ctx, call.followOn(ctx)) })
		}
	}
	return following.Wait, err
}

func (c *Call) followOn(ctx context.Context) error {
	if c.command.Follow == nil {
		return fmt.Errorf("a restart interrupted this: %s. See with status whether it took effect", c.whatWaits())
	}
	// The outcome is told either way, but evidence only to someone who may still see it.
	if c.identify(ctx, c.Asker.SlackID, c.request.Spec.Channel) != nil {
		c.rights = newRights(nobody{}, c.Asker.Identity, nil)
	}
	return c.guard(ctx, c.command.Follow)
}

// Collect deletes the requests that are past their time or their number, and marks those that waited in vain.
func (r *Runner) Collect(ctx context.Context) error {
	requests, err := r.Requests.List(ctx, "")
	if err != nil {
		return err
	}
	slices.SortFunc(requests, newestFirst)
	type class struct{ audited, refused bool }
	now, kept := r.Clock.Now(), map[class]int{}
	for i := range requests {
		request := &requests[i]
		audited, life := request.Labels[api.AuditLabel] != "", redeliveryWindow
		if audited {
			life = max(life, r.Config.Incidents.Retention.Duration)
		}
		among := class{audited, request.Spec.State == api.RequestRefused}
		kept[among]++
		switch spec := &request.Spec; {
		case now.Sub(spec.Asked.Time) > life || kept[among] > mostRequests:
			err = errors.Join(err, r.Requests.Delete(ctx, request.Name))
		case spec.State.Waiting() && spec.Expires != nil && now.After(spec.Expires.Time):
			spec.State, spec.Expires = api.RequestExpired, nil
			markOpen(request)
			r.Metrics.Command(spec.Command, "expired")
			err = errors.Join(err, r.Requests.Update(ctx, request))
		}
	}
	return err
}

// newestFirst orders the requests of one second, which is all that a stored time holds, by their last write.
func newestFirst(a, b api.Request) int {
	written, _ := resourceversion.CompareResourceVersion(b.ResourceVersion, a.ResourceVersion) // without an answer they tie
	return cmp.Or(b.Spec.Asked.Compare(a.Spec.Asked.Time), written)
}
