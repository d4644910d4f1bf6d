package slackfake

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
	"time"
)

// FaultKind is a way in which a call goes wrong.
type FaultKind string

// The faults. Only after DropAnswer and AcceptThenFail has the call taken effect.
const (
	RateLimit      FaultKind = "429"
	ServerError    FaultKind = "503"
	Hang           FaultKind = "hang" // until the bot gives up, or Heal
	DropAnswer     FaultKind = "drop the answer"
	AcceptThenFail FaultKind = "accept, then answer internal_error"
	RefuseBlocks   FaultKind = "refuse blocks" // meets only calls that have blocks
	RefuseCharts   FaultKind = "refuse charts" // meets only calls that have a chart
	Refuse         FaultKind = "refuse"        // with Fault.Code
	away           FaultKind = "away"
)

// UntilHealed is the Times of a fault that stays.
const UntilHealed = -1

// Fault meets the bot's next calls.
type Fault struct {
	Kind FaultKind
	// Method is as in Request, such as "chat.postMessage". Empty means any.
	Method string
	// Times is how many calls it meets. The default is one.
	Times int
	// RetryAfter is for RateLimit. The least is a second.
	RetryAfter time.Duration
	// Code is the error for Refuse, such as "token_revoked".
	Code string
}

type faults struct {
	pending    []Fault
	away       bool
	healings   int
	onAccepted func(Message)
}

// Inject queues faults. A call meets the first one that fits it.
func (s *Server) Inject(faults ...Fault) {
	defer s.change()()
	s.faults.pending = append(s.faults.pending, faults...)
}

// GoAway cuts every connection, and every new one until Heal. What people type meanwhile arrives late or never.
func (s *Server) GoAway() {
	unlock := s.change()
	s.faults.away = true
	unlock()
	s.DropSockets()
}

// Heal ends all faults.
func (s *Server) Heal() {
	defer s.change()()
	s.faults.pending, s.faults.away = nil, false
	s.faults.healings++
}

// OnAccepted calls hook with each new message from the bot, after it is stored and before the bot hears so: the worst
// moment to be killed. The hook may use the stand-in. Nil removes it.
func (s *Server) OnAccepted(hook func(Message)) {
	defer s.lock()()
	s.faults.onAccepted = hook
}

// Delete deletes a message, as an admin can.
func (s *Server) Delete(m Message) {
	defer s.change()()
	if stored := s.message(m.Channel, m.TS); stored != nil {
		s.remove(stored)
	}
}

// Archive archives a channel.
func (s *Server) Archive(channelID string) {
	defer s.change()()
	find(s.channels, func(c Channel) bool { return c.ID == channelID }).Archived = true
}

// call is one request from the bot. perform runs with the lock held.
type call struct {
	method, body, blocks string
	perform              func() reply
}

func (f *faults) next(c call) Fault {
	if f.away {
		return Fault{Kind: away}
	}
	i := slices.IndexFunc(f.pending, func(fault Fault) bool {
		return (fault.Method == "" || fault.Method == c.method) &&
			(fault.Kind != RefuseBlocks || strings.Contains(c.blocks, "{")) &&
			(fault.Kind != RefuseCharts || strings.Contains(c.blocks, `"type":"data_visualization"`))
	})
	if i < 0 {
		return Fault{}
	}
	fault := f.pending[i]
	if fault.Times > 1 {
		f.pending[i].Times--
	} else if fault.Times != UntilHealed {
		f.pending = slices.Delete(f.pending, i, i+1)
	}
	return fault
}

// exchange records a call, performs it unless a fault prevents that, and answers it unless a fault loses the answer.
func (s *Server) exchange(w http.ResponseWriter, r *http.Request, c call) {
	unlock := s.change()
	fault, before := s.faults.next(c), len(s.messages)
	answer := s.answer(c, fault)
	s.requests = append(s.requests, Request{Method: c.method, Body: c.body, Error: cmp.Or(answer.failure, string(fault.Kind)), At: time.Now()})
	hook, healings := s.faults.onAccepted, s.faults.healings
	var accepted []Message
	for _, m := range s.messages[min(before, len(s.messages)):] {
		accepted = append(accepted, *m)
	}
	unlock()
	for _, m := range accepted {
		s.echo(m)
		if hook != nil {
			hook(m)
		}
	}
	if fault.Kind == Hang {
		s.hang(r, healings)
	}
	if answer.status == 0 {
		panic(http.ErrAbortHandler) // net/http's way to cut the connection
	}
	s.write(w, answer)
}

// answer gives the zero reply where the bot is to get none.
func (s *Server) answer(c call, fault Fault) reply {
	switch fault.Kind {
	case RateLimit:
		return rateLimited(fault.RetryAfter)
	case ServerError:
		return textReply(http.StatusServiceUnavailable, "Service Unavailable")
	case RefuseBlocks, RefuseCharts:
		return s.refused(c.method, refuse("invalid_blocks"))
	case Refuse:
		return s.refused(c.method, refuse(fault.Code))
	case AcceptThenFail:
		c.perform()
		return s.refused(c.method, refuse("internal_error"))
	case DropAnswer:
		c.perform()
		return reply{}
	case Hang, away:
		return reply{}
	default:
		return c.perform()
	}
}

func (s *Server) hang(r *http.Request, healings int) {
	for {
		unlock := s.lock()
		healed, changed := s.faults.healings != healings, s.changed
		unlock()
		if healed {
			return
		}
		select {
		case <-changed:
		case <-r.Context().Done():
			return
		case <-s.lifetime.Done():
			return
		}
	}
}
