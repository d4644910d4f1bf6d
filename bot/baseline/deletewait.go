package baseline

import (
	"time"

	"towline/internal/snapshot"
	"towline/k8s/api"
)

const (
	// People give timeouts in whole multiples of this.
	roundTimeout = 5 * time.Second
	minTimeout   = 10 * time.Second
	// A wait that runs out ends this soon after its timeout. The first gap also holds Helm's preparations.
	overrun      = 1500 * time.Millisecond
	preparations = 15 * time.Second
)

// deleteWait looks for the mark of Helm 4.2.1: gaps before hooks that each last one round timeout. It returns that
// timeout and the number of such gaps. Flux waits for deletions with code of its own, so its releases never match.
func (h *History) deleteWait(d api.Deploy) (each time.Duration, gaps int) {
	if snapshot.Kind(h.Release.Kind) != snapshot.PlainHelm {
		return 0, 0
	}
	var previous []api.DeployStep
	for _, earlier := range h.Deploys {
		if earlier.Started.Before(&d.Started) {
			previous = earlier.Steps
		}
	}
	for _, step := range d.Steps {
		for _, timeout := range []time.Duration{step.Duration.Truncate(time.Minute), step.Duration.Truncate(roundTimeout)} {
			if step.Kind != api.GapStep || timeout < minTimeout {
				continue
			}
			matching := len(gapsOf(d.Steps, timeout))
			// A chart with one hook has one gap. It takes whole minutes, twice running, for that to be more than chance.
			repeated := timeout%time.Minute == 0 && len(gapsOf(previous, timeout)) > 0
			if matching > gaps && (matching > 1 || repeated) {
				each, gaps = timeout, matching
			}
		}
	}
	return each, gaps
}

// gapsOf returns the gaps that a wait of this timeout explains.
func gapsOf(steps []api.DeployStep, timeout time.Duration) []api.DeployStep {
	var gaps []api.DeployStep
	for i, step := range steps {
		allowed := overrun
		if i == 0 {
			allowed = min(max(timeout/10, 2*overrun), preparations)
		}
		if over := step.Duration.Duration - timeout; step.Kind == api.GapStep && over >= 0 && over <= allowed {
			gaps = append(gaps, step)
		}
	}
	return gaps
}
