package engine

import (
	"context"
	"errors"
	"reflect"
	"sync"
	"time"

	"towline/bot/incident"
	"towline/internal/message"
	"towline/k8s/api"
)

// parcel is what the courier knows of one incident.
type parcel struct {
	resourceVersion string
	// saved is the incident as it is stored, and is all that may be sent. It is nil when nothing in it waits.
	saved *api.Incident
	// doubts counts the reasons to think that the next post is in Slack already: a restart, and each unclear answer.
	doubts int
	// sent is the key of the last post, which saved may not know of yet.
	sent string
	// shown is what the card says, where that is known.
	shown *message.Document
}

// courier stores incidents and then sends what they hold. Saves, posts and edits have queues of their own, so that a
// backlog of edits, which Slack limits most, holds up no new card. The engine's mutex guards it.
type courier struct {
	engine              *Engine
	parcels             map[string]*parcel
	saves, posts, edits *pool[string]
}

func newCourier(e *Engine) *courier {
	c := &courier{engine: e, parcels: map[string]*parcel{}}
	c.saves, c.posts, c.edits = newPool(c.save), newPool(c.post), newPool(c.edit)
	for i := range e.Stored {
		in := e.Stored[i].DeepCopy()
		c.parcels[in.Name] = &parcel{doubts: min(incident.Undelivered(in), 1)}
		c.stored(in)
	}
	return c
}

func (c *courier) run(ctx context.Context) {
	var running sync.WaitGroup
	running.Go(func() { c.saves.run(ctx, 8) })
	running.Go(func() { c.posts.run(ctx, 8) })
	running.Go(func() { c.edits.run(ctx, 2) })
	running.Wait()
}

func (c *courier) idle() bool { return c.saves.idle() && c.posts.idle() && c.edits.idle() }

// collect queues whatever the ledger has changed.
func (c *courier) collect() {
	for _, name := range c.engine.ledger.Changes() {
		if c.parcels[name] == nil {
			c.parcels[name] = &parcel{}
		}
		c.saves.add(name)
	}
}

func (c *courier) save(ctx context.Context, name string) error {
	e := c.engine
	var in *api.Incident
	e.locked(func() {
		if in = e.ledger.Incident(name); in != nil {
			in.ResourceVersion = c.parcels[name].resourceVersion
		}
	})
	var err error
	switch {
	case e.Keeper == nil:
	case in == nil:
		err = e.Keeper.Delete(ctx, name)
	default:
		err = e.Keeper.Overwrite(ctx, in)
	}
	if err != nil {
		c.warn(ctx, "an incident could not be stored, and its messages wait", name, err)
		return err
	}
	e.locked(func() {
		if in == nil {
			delete(c.parcels, name)
		} else {
			c.stored(in)
		}
	})
	return nil
}

func (c *courier) stored(in *api.Incident) {
	p := c.parcels[in.Name]
	p.resourceVersion, p.saved = in.ResourceVersion, nil
	if incident.Undelivered(in) > 0 {
		p.saved = in
		c.posts.add(in.Name)
	}
	if in.Spec.Thread.Stale && in.Spec.Thread.Card != "" {
		p.saved = in
		c.edits.add(in.Name)
	}
	if p.saved == nil && in.Spec.State != api.Open {
		p.shown = nil
	}
}

// posting is the next message of a thread.
type posting struct {
	key      string
	place    message.Place
	document message.Document
	queued   time.Time
}

func nextPost(in *api.Incident, links incident.LinkMaker) (posting, bool) {
	thread := in.Spec.Thread
	switch {
	case incident.Undelivered(in) == 0:
		return posting{}, false
	case thread.Card == "":
		card := posting{key: thread.Key, place: message.Place{Channel: thread.Route}, document: incident.Card(in, links), queued: in.Spec.Opened.Time}
		if thread.Queued != nil {
			card.queued = thread.Queued.Time
		}
		return card, true
	default:
		reply := thread.Outbox[0]
		return posting{reply.Key, message.Place{Channel: thread.Channel, Thread: thread.Card}, incident.ReplyDocument(in, reply), reply.Queued.Time}, true
	}
}

// snapshotOf returns a copy of what is known of an incident that has something to send.
func (c *courier) snapshotOf(name string) (copied parcel, waiting bool) {
	c.engine.locked(func() {
		if p := c.parcels[name]; p != nil {
			copied = *p
		}
	})
	return copied, copied.saved != nil
}

func (c *courier) post(ctx context.Context, name string) error {
	e := c.engine
	p, waiting := c.snapshotOf(name)
	if !waiting {
		return nil
	}
	next, waiting := nextPost(p.saved, e.Links)
	if !waiting || next.key == p.sent {
		return nil
	}
	at, found, err := c.send(ctx, next, p.doubts)
	isCard := next.place.Thread == ""
	if err != nil {
		c.update(name, func(p *parcel) { p.doubts++ })
		return c.failed(ctx, p.saved, next.key, err)
	}
	c.update(name, func(live *parcel) {
		live.doubts, live.sent = 0, next.key
		e.ledger.Posted(name, next.key, at)
		// A card that was found may be from any earlier state.
		if isCard {
			live.shown = nil
		}
		if isCard && !found {
			live.shown = &next.document
			e.ledger.Shown(p.saved, e.Links)
		}
	})
	return nil
}

// send looks before it posts again. Where only looking fails, time after time, a duplicate is better than silence.
func (c *courier) send(ctx context.Context, next posting, doubts int) (at message.Posted, found bool, err error) {
	const clockSkew, blindEvery = 5 * time.Minute, 10
	e := c.engine
	if doubts > 0 {
		at, found, err = e.Sender.Find(ctx, next.place, next.key, e.Clock.Since(next.queued)+clockSkew)
		if found || err != nil && doubts%blindEvery != 0 {
			return at, found, err
		}
	}
	at, err = e.Sender.Post(ctx, next.place, next.key, next.document)
	return at, false, err
}

func (c *courier) edit(ctx context.Context, name string) error {
	e := c.engine
	p, waiting := c.snapshotOf(name)
	if !waiting || !p.saved.Spec.Thread.Stale || p.saved.Spec.Thread.Card == "" {
		return nil
	}
	thread, card := p.saved.Spec.Thread, incident.Card(p.saved, e.Links)
	if p.shown == nil || !reflect.DeepEqual(*p.shown, card) {
		if err := e.Sender.Edit(ctx, message.Posted{Channel: thread.Channel, ID: thread.Card}, thread.Key, card); err != nil {
			c.update(name, func(p *parcel) { p.shown = nil })
			return c.failed(ctx, p.saved, "", err)
		}
	}
	c.update(name, func(live *parcel) {
		live.shown = &card
		e.ledger.Shown(p.saved, e.Links)
	})
	return nil
}

// failed moves a thread whose card or channel is gone. It returns the errors that are worth another try.
func (c *courier) failed(ctx context.Context, in *api.Incident, key string, err error) error {
	e, channel := c.engine, in.Spec.Thread.Route
	switch {
	case errors.Is(err, message.ErrMessageGone):
		c.warn(ctx, "a card was deleted", in.Name, err)
	case errors.Is(err, message.ErrChannelUnusable) && channel != e.DefaultChannel:
		c.warn(ctx, "a thread moves to the default channel", in.Name, err)
		channel = e.DefaultChannel
	default:
		c.warn(ctx, "a message could not be sent, and will be tried again", in.Name, err)
		return err
	}
	c.update(in.Name, func(p *parcel) {
		if key != "" {
			p.sent = key
		}
		e.ledger.Lost(in.Name, in.Spec.Thread.Key, channel, e.Clock.Now())
	})
	return nil
}

func (c *courier) update(name string, change func(*parcel)) {
	c.engine.locked(func() {
		if p := c.parcels[name]; p != nil {
			change(p)
			c.collect()
		}
	})
}

func (c *courier) warn(ctx context.Context, text, name string, err error) {
	if ctx.Err() == nil {
		c.engine.Log.WarnContext(ctx, text, "incident", name, "error", err)
	}
}
