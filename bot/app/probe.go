package app

import (
	"context"
	"sync/atomic"

	"towline/bot/engine"
	"towline/commands"
	"towline/k8s/watch"
)

// Probe lets a program that drives the bot's clock wait until the bot has caught up. Nil is no probe.
type Probe struct {
	// Handled is called after the bot has taken in each watch event or list.
	Handled func(cluster, kind string, latest watch.Identity)
	// Begun and Ended count the commands from chat.
	Begun, Ended atomic.Int64

	engine atomic.Pointer[engine.Engine]
}

// CatchUp has the bot look at its clock, and says whether any work is left.
func (p *Probe) CatchUp() engine.Progress {
	if running := p.engine.Load(); running != nil {
		return running.CatchUp()
	}
	return engine.Progress{}
}

func (p *Probe) note(cluster, kind string, latest watch.Identity) {
	if p != nil && p.Handled != nil {
		p.Handled(cluster, kind, latest)
	}
}

func (p *Probe) attach(running *engine.Engine) {
	if p != nil {
		p.engine.Store(running)
	}
}

func (p *Probe) counting(handler commands.Handler) commands.Handler {
	if p == nil {
		return handler
	}
	return countingHandler{handler, p}
}

type countingHandler struct {
	commands.Handler
	probe *Probe
}

func (h countingHandler) Handle(ctx context.Context, invocation commands.Invocation) {
	h.probe.Begun.Add(1)
	defer h.probe.Ended.Add(1)
	h.Handler.Handle(ctx, invocation)
}
