package engine

import (
	"context"
	"errors"
	"fmt"
	"time"

	"towline/internal/message"
)

// noticeMemory is how far back a notice is looked for.
const noticeMemory = 24 * time.Hour

// Notice is the one message that is sent without being stored: that Towline has lost the cluster which stores things.
// While it is red it has a fixed key, by which any later leader finds it. It is used by one goroutine at a time.
type Notice struct {
	Sender           message.Sender
	Channel, Cluster string

	// clear is set while no red notice is left in the channel.
	clear bool
	// since is when the outage began, where this process raised the notice.
	since time.Time
	at    message.Posted
}

func (n *Notice) key() string { return "notice-" + n.Cluster }

// find looks in the channel for a notice that is still red.
func (n *Notice) find(ctx context.Context) (found bool, err error) {
	n.at, found, err = n.Sender.Find(ctx, message.Place{Channel: n.Channel}, n.key(), noticeMemory)
	return found, err
}

// Raise posts the notice, once for an outage. If that fails, it is not tried again: nothing could keep it from being
// posted twice.
func (n *Notice) Raise(ctx context.Context, since time.Time) (err error) {
	if !n.since.IsZero() {
		return nil
	}
	n.since = since
	// An earlier leader's notice may still be red, and only the newest would ever be withdrawn.
	if !n.clear {
		if found, _ := n.find(ctx); found {
			return nil
		}
	}
	n.clear = false
	n.at, err = n.Sender.Post(ctx, message.Place{Channel: n.Channel}, n.key(), message.Document{
		Tone: message.Broken, Title: "Towline has lost its own cluster", Context: []string{n.Cluster}, Since: since,
		Text: "The API server does not answer. Until it does, Towline posts nothing and runs no commands, so silence here does not mean that all is well.",
	})
	return err
}

// Withdraw turns a notice green, also one whose post lost its answer or that another process raised.
func (n *Notice) Withdraw(ctx context.Context, now time.Time) error {
	if n.clear {
		return nil
	}
	if n.at.ID == "" {
		if _, err := n.find(ctx); err != nil {
			return err
		}
	}
	if n.at.ID != "" {
		text := "The API server answers again."
		if !n.since.IsZero() {
			text = fmt.Sprintf("The API server was away for about %s.", message.Duration(now.Sub(n.since)))
		}
		err := n.Sender.Edit(ctx, n.at, n.key()+"-over", message.Document{
			Tone: message.Good, Title: "Towline has its cluster back", Context: []string{n.Cluster}, Since: n.since,
			Text: text + " Towline has caught up.",
		})
		if err != nil && !errors.Is(err, message.ErrMessageGone) {
			return err
		}
	}
	n.clear, n.since, n.at = true, time.Time{}, message.Posted{}
	return nil
}
