package engine

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"towline/internal/message"
)

// Notice is the one message that is sent without being stored: that Towline has lost the cluster which stores things.
// It outlives a term of leadership.
type Notice struct {
	Sender           message.Sender
	Channel, Cluster string

	mutex sync.Mutex
	key   string
	since time.Time
	at    message.Posted
}

// Raise posts the notice, once for an outage. If that fails, it is not tried again: nothing could keep it from being
// posted twice.
func (n *Notice) Raise(ctx context.Context, since time.Time) (err error) {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	if n.key != "" {
		return nil
	}
	n.key, n.since = fmt.Sprintf("notice-%d", since.UnixNano()), since
	n.at, err = n.Sender.Post(ctx, message.Place{Channel: n.Channel}, n.key, message.Document{
		Tone: message.Broken, Title: "Towline has lost its own cluster", Context: []string{n.Cluster}, Since: since,
		Text: "The API server does not answer. Until it does, Towline posts nothing and runs no commands, so silence here does not mean that all is well.",
	})
	return err
}

// Withdraw turns a raised notice green.
func (n *Notice) Withdraw(ctx context.Context, now time.Time) error {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	if n.key != "" && n.at.ID == "" {
		// Slack may have taken the post and lost only its answer.
		at, _, err := n.Sender.Find(ctx, message.Place{Channel: n.Channel}, n.key, now.Sub(n.since)+clockSkew)
		if err != nil {
			return err
		}
		n.at = at
	}
	if n.at.ID != "" {
		err := n.Sender.Edit(ctx, n.at, n.key, message.Document{
			Tone: message.Good, Title: "Towline has its cluster back", Context: []string{n.Cluster}, Since: n.since,
			Text: fmt.Sprintf("The API server was away for about %s. Towline has caught up.", message.Duration(now.Sub(n.since))),
		})
		if err != nil && !errors.Is(err, message.ErrMessageGone) {
			return err
		}
	}
	n.key, n.at = "", message.Posted{}
	return nil
}
