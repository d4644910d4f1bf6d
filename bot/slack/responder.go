package slack

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	slackapi "github.com/slack-go/slack"

	"towline/commands"
	"towline/internal/message"
)

const (
	answerTimeout  = 2 * time.Minute
	answerAttempts = 5
	// A response URL works five times in half an hour.
	responseUses = 5
	responseLife = 29 * time.Minute
)

// responder answers one invocation.
type responder struct {
	client *Client
	arrival
	received         time.Time
	answers, urlUses atomic.Int32
	// replied is set once the thread has an answer of ours.
	replied atomic.Bool
}

// Responder answers a person at a place when their invocation is no longer at hand, as after a restart. Private
// answers appear in the channel, since the thread may have no replies to show them among.
func (c *Client) Responder(place message.Place, userID string) commands.Responder {
	invocation := commands.Invocation{Key: "resumed/" + rand.Text(), UserID: userID, Place: place}
	return &responder{client: c, arrival: arrival{Invocation: invocation}, received: time.Now()}
}

// Respond prefers the place that was asked for, and falls back only to places that fewer people can see.
func (r *responder) Respond(ctx context.Context, to commands.Audience, document message.Document) error {
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	if to == commands.Asker || (to == commands.Usual && r.Place.Thread == "") {
		if r.replied.Load() {
			return r.toAsker(ctx, document, r.Place.Thread)
		}
		return r.toAsker(ctx, document, r.shownThread)
	}
	err := r.toChannel(ctx, document)
	switch {
	case err == nil:
		r.replied.Store(true)
		return nil
	case errors.Is(err, message.ErrChannelUnusable) && r.Place.Thread == "" && r.useURL():
		// A slash command works in conversations that the bot is not in.
		return r.viaURL(ctx, slackapi.ResponseTypeInChannel, inline(document, "Invite the bot to this channel to get it whole."))
	case errors.Is(err, message.ErrChannelUnusable), errors.Is(err, message.ErrMessageGone):
		return r.toAsker(ctx, document, "")
	default:
		return err
	}
}

func (r *responder) toChannel(ctx context.Context, document message.Document) error {
	key := fmt.Sprintf("%s/answer-%d-%d", r.Key, r.received.UnixMilli(), r.answers.Add(1))
	began, unclear := time.Now(), false
	return r.persist(ctx, func() error {
		if unclear {
			if _, found, err := r.client.Find(ctx, r.Place, key, time.Since(began)); found || err != nil {
				return err
			}
		}
		unclear = true
		_, err := r.client.post(ctx, r.UserID, r.Place, key, document)
		return err
	})
}

// toAsker never uploads: everyone in the channel would see the file.
func (r *responder) toAsker(ctx context.Context, document message.Document, thread string) error {
	document = inline(document, "A private answer cannot carry a file, so this is only its start. "+
		"To get it whole, mention the bot in the channel or run the command in a terminal.")
	return r.persist(ctx, func() error {
		if thread == "" && r.useURL() && r.viaURL(ctx, slackapi.ResponseTypeEphemeral, document) == nil {
			return nil
		}
		err := r.client.sendFitting(ctx, document, r.Place.Thread, func(content slackapi.MsgOption) error {
			return r.client.call(ctx, request{method: postEphemeral, asker: r.UserID}, func() error {
				_, err := r.client.api.PostEphemeralContext(ctx, r.Place.Channel, r.UserID, content, unadorned, inThread(thread))
				return err
			})
		})
		if errors.Is(err, message.ErrChannelUnusable) && r.useURL() {
			return r.viaURL(ctx, slackapi.ResponseTypeEphemeral, document)
		}
		return err
	})
}

func (r *responder) useURL() bool {
	return r.responseURL != "" && time.Since(r.received) < responseLife && r.urlUses.Add(1) <= responseUses
}

func (r *responder) viaURL(ctx context.Context, responseType string, document message.Document) error {
	return r.client.sendFitting(ctx, document, r.Place.Thread, func(content slackapi.MsgOption) error {
		return r.client.call(ctx, request{method: responseURL, asker: r.UserID}, func() error {
			_, _, err := r.client.api.PostMessageContext(ctx, r.Place.Channel, content, slackapi.MsgOptionResponseURL(r.responseURL, responseType))
			return err
		})
	})
}

// persist rides out a short outage, since no outbox holds an answer.
func (r *responder) persist(ctx context.Context, send func() error) error {
	for attempt := 1; ; attempt++ {
		err := send()
		if !errors.Is(err, ErrUnreachable) || attempt == answerAttempts || r.client.pause(ctx, time.Second<<(attempt-1)) != nil {
			return err
		}
	}
}
