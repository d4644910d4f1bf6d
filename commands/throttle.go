package commands

import (
	"context"
	"maps"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

// One person gets a burst of commands at once, and after it a steady rate. What would wait too long is dropped.
const (
	commandBurst     = 30
	commandsASecond  = 2
	longestHoldUp    = 20 * time.Second
	floodNoticeEvery = time.Minute
)

// throttle slows each person on their own. It guards real servers, so it goes by real time.
type throttle struct {
	mu     sync.Mutex
	people map[string]*allowance
}

type allowance struct {
	commands *rate.Limiter
	notice   rate.Sometimes
}

// admit waits for a person's turn. If they are too far ahead it returns false, and now and then calls notify.
func (t *throttle) admit(ctx context.Context, person string, notify func()) bool {
	t.mu.Lock()
	if t.people == nil {
		t.people = map[string]*allowance{}
	}
	maps.DeleteFunc(t.people, func(name string, a *allowance) bool { return name != person && a.commands.Tokens() >= commandBurst })
	own := t.people[person]
	if own == nil {
		own = &allowance{commands: rate.NewLimiter(commandsASecond, commandBurst), notice: rate.Sometimes{Interval: floodNoticeEvery}}
		t.people[person] = own
	}
	t.mu.Unlock()
	ctx, cancel := context.WithTimeout(ctx, longestHoldUp)
	defer cancel()
	if own.commands.Wait(ctx) != nil {
		own.notice.Do(notify)
		return false
	}
	return true
}
