package message

import (
	"context"
	"errors"
	"time"
)

// Place is where a message goes: a channel, and a thread's first message if it is a reply.
type Place struct{ Channel, Thread string }

// Posted identifies a message that was sent. Channel is an ID even where the Place gave a name.
type Posted struct{ Channel, ID string }

// Errors that sending again will not mend. After any other error it is unclear whether the message arrived.
var (
	// ErrMessageGone means that the message to edit, or the thread to reply in, was deleted.
	ErrMessageGone = errors.New("the message was deleted")
	// ErrChannelUnusable means that the channel is archived or unknown, or that the bot is not in it.
	ErrChannelUnusable = errors.New("the channel cannot be posted to")
)

// Sender is a front end as the outbox sees it. Calls block while the front end's rate limits demand it, and never
// repeat a post whose fate is unclear: the caller asks Find first.
type Sender interface {
	Post(ctx context.Context, to Place, key string, document Document) (Posted, error)
	Edit(ctx context.Context, at Posted, key string, document Document) error
	// Find looks for the bot's own message with that key, posted at most age ago.
	Find(ctx context.Context, in Place, key string, age time.Duration) (Posted, bool, error)
}
