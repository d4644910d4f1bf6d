package baseline_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	"towline/bot/baseline"
	"towline/internal/snapshot"
	"towline/k8s/api"
	"towline/test/property"
)

const s = time.Second

var (
	defaults = baseline.Settings{Enabled: true, Factor: 2, MinIncrease: time.Minute}
	epoch    = time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC)
)

func plainHistory(times ...time.Duration) *baseline.History {
	h := &baseline.History{Release: api.ObjectRef{Kind: string(snapshot.PlainHelm)}}
	for _, took := range times {
		add(h, took)
	}
	return h
}

func next(h *baseline.History, took time.Duration) api.Deploy {
	revision, _ := strconv.Atoi(h.Last().Revision)
	revision++
	return api.Deploy{
		Revision: strconv.Itoa(revision), Action: api.Upgrade, Outcome: api.DeploySucceeded,
		Started: metav1.NewTime(epoch.Add(time.Duration(revision) * time.Hour)), Duration: metav1.Duration{Duration: took},
	}
}

func add(h *baseline.History, took time.Duration, edits ...func(*api.Deploy)) api.Deploy {
	d := next(h, took)
	for _, edit := range edits {
		edit(&d)
	}
	h.Add(d, defaults)
	return h.Last()
}

func times(n int, took ...time.Duration) []time.Duration { return slices.Repeat(took, n) }

func TestWhatIsSlow(t *testing.T) {
	for name, test := range map[string]struct {
		earlier []time.Duration
		took    time.Duration
		slow    bool
	}{
		"four samples are too few":                {times(4, 120*s), 3600 * s, false},
		"five are enough":                         {times(5, 120*s), 241 * s, true},
		"under twice the usual":                   {times(5, 120*s), 239 * s, false},
		"ten times as long, but by under 1m":      {times(9, 5*s), 60 * s, false},
		"one outlier does not hide the next":      {append([]time.Duration{900 * s}, times(9, 120*s)...), 400 * s, true},
		"the slower of two speeds":                {times(3, 15*s, 200*s, 15*s), 260 * s, false},
		"three times the slower of two speeds":    {times(3, 15*s, 200*s, 15*s), 600 * s, true},
		"a rare slower speed that was seen twice": {append(times(2, 200*s), times(25, 15*s)...), 230 * s, false},
		"old samples are forgotten":               {append(times(10, 600*s), times(30, 100*s)...), 300 * s, true},
	} {
		if got := add(plainHistory(test.earlier...), test.took); got.Slow != test.slow {
			t.Errorf("%s: slow is %t", name, got.Slow)
		}
	}
}

func TestOnlySuccessfulUpgradesAreJudgedOrCounted(t *testing.T) {
	for name, edit := range map[string]func(*api.Deploy){
		"install":     func(d *api.Deploy) { d.Action = api.Install },
		"rollback":    func(d *api.Deploy) { d.Action = api.Rollback },
		"failure":     func(d *api.Deploy) { d.Outcome = api.DeployFailed },
		"maintenance": func(d *api.Deploy) { d.Excused = "maintenance" },
		"untimed":     func(d *api.Deploy) { d.Duration.Duration = 0 },
	} {
		h := plainHistory(times(6, 30*s)...)
		want := h.Baseline(defaults)
		for range 100 {
			if add(h, 900*s, edit).Slow {
				t.Fatalf("%s was called slow", name)
			}
		}
		if got := h.Baseline(defaults); got != want {
			t.Errorf("%s moved the baseline from %+v to %+v", name, want, got)
		}
	}
}

func TestASlowSpeedBecomesUsualOnlyByAccepting(t *testing.T) {
	h := plainHistory(times(30, 120*s)...)
	for i := range 50 {
		if !add(h, 900*s).Slow {
			t.Fatalf("repeat %d was not slow", i)
		}
	}
	if trend, slower := h.Trend(defaults); h.Onset.Revision != "31" || !slower || trend.From != 120*s || trend.To != 900*s {
		t.Errorf("onset %+v, trend %+v", h.Onset, trend)
	}
	h.Accept("ana", h.Last().Started.Time)
	for i := range 50 {
		if d := add(h, 900*s); d.Slow || d.CreptFrom.Duration > 0 {
			t.Fatalf("deploy %d after accepting: %+v", i, d)
		}
	}
	if !add(h, 2000*s).Slow {
		t.Error("twice the accepted speed was not slow")
	}
}

func TestAcceptingOneDeployIsEnough(t *testing.T) {
	for _, slow := range []time.Duration{250 * s, 900 * s} {
		h := plainHistory(append(times(30, 120*s), slow)...)
		h.Accept("ana", h.Last().Started.Time)
		for i := range 80 {
			if d := add(h, slow+time.Duration(i%3)*10*s); d.Slow || d.CreptFrom.Duration > 0 {
				t.Fatalf("deploy %d after accepting %s: %+v", i, slow, d)
			}
		}
	}
}

func TestAcceptingCoversTheDeployThatIsRunning(t *testing.T) {
	h := plainHistory(times(6, 30*s)...)
	h.Accept("ana", next(h, 0).Started.Add(5*time.Minute))
	if d := add(h, 600*s); !d.Accepted {
		t.Errorf("the running deploy: %+v", d)
	}
	if d := add(h, 3000*s); !baseline.IsSlow(d) {
		t.Errorf("a later and slower one: %+v", d)
	}
}

func TestACreepIsReportedOnce(t *testing.T) {
	for seed := range uint64(20) {
		r, h := rand.New(rand.NewPCG(seed, 1)), plainHistory()
		var creeps []int
		for i := range 120 {
			usual := 100 * math.Pow(1.02, float64(min(i, 55)))
			d := add(h, logNormal(usual, 0.1)(r))
			if d.Slow {
				t.Errorf("seed %d: deploy %d was slow on its own", seed, i)
			}
			if d.CreptFrom.Duration > 0 {
				creeps = append(creeps, i)
			}
		}
		if len(creeps) != 1 || creeps[0] < 30 || creeps[0] > 60 {
			t.Errorf("seed %d: creeps at %v", seed, creeps)
		}
	}
}

func TestASmallCreepIsNotReported(t *testing.T) {
	h := plainHistory()
	for i := range 100 {
		if d := add(h, 5*s+time.Duration(i)*s/2); d.CreptFrom.Duration > 0 {
			t.Fatalf("deploy %d: %+v", i, d)
		}
	}
}

func TestAnyHistoryStaysBoundedAndSane(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		h := plainHistory()
		for _, took := range rapid.SliceOfN(rapid.Int64Range(0, int64(24*time.Hour)), 0, 120).Draw(t, "times") {
			add(h, time.Duration(took), func(d *api.Deploy) {
				d.Outcome = rapid.SampledFrom([]api.DeployOutcome{api.DeploySucceeded, api.DeploySucceeded, api.DeployFailed}).Draw(t, "outcome")
			})
			if rapid.IntRange(0, 20).Draw(t, "accept") == 0 {
				h.Accept("ana", h.Last().Started.Time)
			}
			if b := h.Baseline(defaults); len(h.Deploys) > 50 || b.Missing() == 0 && b.Limit < b.Usual+time.Minute {
				t.Fatalf("%d deploys, baseline %+v", len(h.Deploys), b)
			}
		}
	})
}

func TestAnnotationsTuneTheSettings(t *testing.T) {
	tuned, problems := defaults.For(&snapshot.Object{Annotations: map[string]string{
		baseline.EnabledAnnotation: " Off", baseline.FactorAnnotation: "3.5", baseline.MinIncreaseAnnotation: "10m",
	}})
	if want := (baseline.Settings{Factor: 3.5, MinIncrease: 10 * time.Minute}); tuned != want || problems != nil {
		t.Errorf("got %+v, %q", tuned, problems)
	}
	for _, bad := range []string{"", "NaN", "Inf", "-1m", "0.5", "soon"} {
		tuned, problems := defaults.For(&snapshot.Object{Annotations: map[string]string{
			baseline.EnabledAnnotation: bad, baseline.FactorAnnotation: bad, baseline.MinIncreaseAnnotation: bad,
		}})
		if tuned != defaults || len(problems) != 3 {
			t.Errorf("%q gave %+v, %q", bad, tuned, problems)
		}
	}
}
