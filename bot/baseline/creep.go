package baseline

import (
	"math"
	"slices"
	"time"
)

const (
	// A creep compares the median of this many samples with the same at an earlier time.
	creepSamples = 10
	creepFactor  = 2
	// trendFactor is the growth that is worth a line in a summary, though not yet a thread.
	trendFactor = 1.5
	// creepDeviations keeps a noisy release, looked at after every deploy, from seeming to creep by chance.
	creepDeviations = 2.6
)

// Trend is a release that takes longer than it used to.
type Trend struct {
	From, To time.Duration
	// SlowDeploys is set where To is the latest of that many slow deploys in a row, and not a new median.
	SlowDeploys int
}

// Trend says whether the release is getting slower: by a step that nobody has accepted, or little by little.
func (h *History) Trend(settings Settings) (Trend, bool) {
	if streak := h.Streak(); len(streak) > 1 {
		last := streak[len(streak)-1]
		return Trend{From: last.Usual.Duration, To: last.Duration.Duration, SlowDeploys: len(streak)}, true
	}
	pace := h.pace()
	from := h.Anchor.Duration
	for _, d := range latest(h.where(IsSample), creepSamples) {
		if d.CreptFrom.Duration > 0 {
			from = d.CreptFrom.Duration
		}
	}
	return Trend{From: from, To: pace.usual}, pace.outgrew(from, trendFactor, settings.MinIncrease/2)
}

// watchCreep marks the newest deploy if the median has doubled. The anchor then moves up, so each doubling counts once.
func (h *History) watchCreep(settings Settings) {
	pace := h.pace()
	switch {
	case pace.samples < MinSamples:
	case h.Anchor.Duration <= pace.quick, len(h.where(IsSample)) <= creepSamples:
		h.Anchor.Duration = pace.usual
	case pace.outgrew(h.Anchor.Duration, creepFactor, settings.MinIncrease):
		h.Deploys[len(h.Deploys)-1].CreptFrom = h.Anchor
		h.Anchor.Duration = pace.usual
	case h.Anchor.Duration > scale(pace.usual, max(trendFactor, pace.chance)):
		h.Anchor.Duration = pace.usual
	}
}

// pace is how long the slower kind of deploy has taken lately.
type pace struct {
	samples int
	usual   time.Duration
	// quick is the longest time of the quicker kind, where the two kinds take turns. An anchor among those was set
	// before the slower kind was known.
	quick time.Duration
	// chance is the factor by which usual may move for no reason.
	chance float64
}

func (h *History) pace() pace {
	samples := h.where(IsSample)
	// What came before an accepted step is no longer the release's pace.
	for i, d := range slices.Backward(samples) {
		if d.Accepted {
			samples = samples[i:]
			break
		}
	}
	var p pace
	var times []time.Duration
	quick, slow := speeds(slices.Sorted(slices.Values(durations(samples))))
	for _, took := range durations(samples) {
		if took >= slow[0] {
			times = append(times, took)
		} else if len(times) > 0 {
			p.quick = scale(quick[len(quick)-1], seenTwiceMargin)
		}
	}
	// Distances between neighbours measure the noise without the trend.
	var distances []float64
	for i := 1; i < len(times); i++ {
		distances = append(distances, logDistance(times[i-1], times[i]))
	}
	p.samples, p.usual, p.chance = len(times), median(latest(times, creepSamples)), math.Exp(creepDeviations*deviation(distances))
	return p
}

func (p pace) outgrew(from time.Duration, factor float64, minIncrease time.Duration) bool {
	return from > p.quick && p.samples >= creepSamples && p.usual >= scale(from, max(factor, p.chance)) && p.usual-from >= minIncrease
}
