package slack

import (
	"context"
	"fmt"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

// sendTimes queues the askers one after another on a channel's lane, and says when each was let through.
func sendTimes(t *testing.T, askers []string) []time.Duration {
	t.Helper()
	times := make([]time.Duration, len(askers))
	synctest.Test(t, func(t *testing.T) {
		lane := (&lanes{speedup: 1, byName: map[string]*lane{}}).of(postMessage, "C1")
		start := time.Now()
		var waiting sync.WaitGroup
		for i, asker := range askers {
			waiting.Go(func() {
				if err := lane.wait(t.Context(), asker); err != nil {
					t.Error(err)
				}
				times[i] = time.Since(start).Round(time.Millisecond)
			})
			synctest.Wait()
		}
		waiting.Wait()
	})
	return times
}

func TestLaneOrder(t *testing.T) {
	for name, c := range map[string]struct {
		askers []string
		want   string
	}{
		"an idle bot posts at once, then one a second": {[]string{"", "", "", "", "", ""}, "[0s 0s 0s 0s 1s 2s]"},
		"a person is answered at once in a storm":      {[]string{"", "", "", "", "", "", "ana"}, "[0s 0s 0s 0s 2s 3s 0s]"},
		"and the next person before the alerts":        {[]string{"", "", "", "", "", "ana", "ben"}, "[0s 0s 0s 0s 3s 0s 1s]"},
		"a flood yields to other people and to alerts": {
			[]string{"ana", "ana", "ana", "ana", "ana", "ana", "ana", "ana", "ana", "", "ben"}, "[0s 0s 0s 0s 0s 1s 4s 6s 7s 5s 2s]",
		},
	} {
		if got := fmt.Sprint(sendTimes(t, c.askers)); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestACancelledWaiterGivesUpItsPlace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		lane := (&lanes{speedup: 1, byName: map[string]*lane{}}).of(postMessage, "C1")
		lane.hold(time.Minute)
		start := time.Now()
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		first := make(chan error, 1)
		go func() { first <- lane.wait(ctx, "") }()
		synctest.Wait()
		if err := lane.wait(t.Context(), ""); err != nil || <-first == nil || time.Since(start) != time.Minute {
			t.Errorf("got %v after %v", err, time.Since(start))
		}
	})
}

func TestAdmission(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		gate := newAdmission(1)
		var outcomes []string
		for range 16 {
			switch turn := gate.admit("ana"); {
			case turn.tell:
				outcomes = append(outcomes, "told")
			case turn.refusal != "":
				outcomes = append(outcomes, "skipped")
			default:
				outcomes = append(outcomes, turn.delay.Round(time.Second).String())
				turn.done()
			}
		}
		if got, want := fmt.Sprint(outcomes), "[0s 0s 0s 0s 0s 0s 0s 0s 0s 0s 3s 6s 9s told skipped skipped]"; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
		time.Sleep(time.Minute)
		if turn := gate.admit("ana"); turn.refusal != "" || turn.delay != 0 {
			t.Errorf("a minute later: %+v", turn)
		}
	})
}

func TestRunningCommandsAreBounded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		gate := newAdmission(1)
		var turns []turn
		for i := range 4 * maxRunning {
			time.Sleep(commandSpacing)
			if turn := gate.admit(fmt.Sprint(i / (2 * maxRunningEach))); turn.refusal == "" {
				turns = append(turns, turn)
			}
		}
		if len(turns) != maxRunning || gate.people["0"].running != maxRunningEach {
			t.Errorf("%d run, %d of them for the first person", len(turns), gate.people["0"].running)
		}
		turns[0].done()
		if turn := gate.admit("ana"); turn.refusal != "" {
			t.Error("a finished command made no room")
		}
	})
}
