package digest_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"towline/bot/digest"
	"towline/internal/snapshot"
	"towline/k8s/api"
)

var now = time.Date(2027, 5, 4, 9, 0, 0, 0, time.UTC)

func release(name string) snapshot.Ref {
	return snapshot.Ref{Cluster: "prod", Kind: snapshot.HelmRelease, Namespace: "apps", Name: name}
}

func drifted(name string, marks ...string) snapshot.Drift {
	drift := snapshot.Drift{Release: release(name), Marks: marks}
	for range marks {
		drift.Objects = append(drift.Objects, snapshot.DriftedObject{Kind: "Service", Namespace: "apps", Name: name, State: snapshot.DriftMissing})
	}
	return drift
}

func TestRecall(t *testing.T) {
	blindTo := func(kind string) func(*digest.Report) {
		return func(r *digest.Report) { r.Add(snapshot.Drift{Release: release("web"), UncheckedKinds: []string{kind}}) }
	}
	for name, c := range map[string]struct {
		today func(*digest.Report)
		want  string
	}{
		"the same":            {func(r *digest.Report) { r.Add(drifted("web", "b Service", "a Service")) }, "still"},
		"less":                {func(r *digest.Report) { r.Add(drifted("web", "b Service")) }, "still"},
		"another place":       {func(r *digest.Report) { r.Add(drifted("web", "a Service", "c Service")) }, "new"},
		"mended":              {func(r *digest.Report) { r.Add(drifted("web")) }, "gone"},
		"deleted":             {func(*digest.Report) {}, "gone"},
		"skipped":             {func(r *digest.Report) { r.Skip(release("web"), "why") }, "kept"},
		"cluster unread":      {func(r *digest.Report) { r.Skip(snapshot.Ref{Cluster: "prod", Kind: snapshot.WholeCluster}, "why") }, "kept"},
		"its kind unread":     {blindTo("Service"), "kept"},
		"another kind unread": {blindTo("Widget"), "gone"},
	} {
		yesterday, today := digest.NewReport(nil), digest.NewReport(nil)
		yesterday.Add(drifted("web", "a Service", "b Service"))
		last, _ := yesterday.Recall(api.DigestSpec{}, now.Add(-24*time.Hour))
		c.today(&today)
		remembered, _ := today.Recall(api.DigestSpec{Drifted: last}, now)
		got := "kept"
		switch {
		case len(today.Gone) == 1:
			got = "gone"
		case len(today.Drift) == 1 && today.Drift[0].New:
			got = "new"
		case len(today.Drift) == 1:
			got = "still"
		}
		if got != c.want || (len(remembered) == 0) != (got == "gone") {
			t.Errorf("%s: %s, want %s; remembered %v", name, got, c.want, remembered)
		}
	}
}

func TestThousandsOfDriftedReleasesFitTheStoreAndSlack(t *testing.T) {
	var state api.DigestSpec
	for day, want := range []string{"New drift", "Drift of unknown age"} {
		report := digest.NewReport([]string{"prod"})
		for i := range 10_000 {
			name := fmt.Sprintf("%s-%05d", strings.Repeat("long", 11), i)
			var marks []string
			for place := range 14 {
				marks = append(marks, fmt.Sprintf("%06d Deployment", place))
			}
			report.Add(drifted(name, marks...))
			report.Skip(release(name+"-b"), "no right to read")
		}
		report.Incidents = []digest.Item{{Object: release("postgres"), Text: "is stalled"}}
		state.Drifted, state.Overflowed = report.Recall(state, now.AddDate(0, 0, day))
		documents := report.Scheduled("daily", "/flux", now, now)
		if stored, _ := json.Marshal([]any{state, documents}); len(stored) > 1<<20 {
			t.Errorf("%d bytes to store", len(stored))
		}
		if attached := documents[1].Attachment.Content; !strings.Contains(attached, "postgres") || !strings.Contains(attached, "is missing") {
			t.Error("the list of releases has crowded the rest out of the attachment")
		}
		documents[1].Attachment = nil
		shown, _ := json.Marshal(documents)
		if len(shown) > 6000 || !strings.Contains(string(shown), want) || day == 1 && strings.Contains(string(shown), "New drift") {
			t.Errorf("day %d, %d bytes: %s", day, len(shown), shown)
		}
	}
}

func TestForgottenSuspensions(t *testing.T) {
	for _, c := range []struct {
		at, until time.Duration
		want      string
	}{
		{0, 0, "not through Towline, so since when and why is unknown"},
		{-time.Hour, 0, ""},
		{-72 * time.Hour, 0, "for 3d, by ana: freeze"},
		{-72 * time.Hour, time.Hour, ""},
		{-72 * time.Hour, -time.Minute, ""},
		{-3 * time.Hour, -time.Hour, "for 3h, 1h past its end, by ana: freeze"},
	} {
		notes := map[string]string{snapshot.SuspendedByAnnotation: "ana", snapshot.SuspendedReasonAnnotation: "freeze"}
		for key, offset := range map[string]time.Duration{snapshot.SuspendedAtAnnotation: c.at, snapshot.SuspendedUntilAnnotation: c.until} {
			if offset != 0 {
				notes[key] = now.Add(offset).Format(time.RFC3339)
			}
		}
		if item, listed := digest.Suspension(&snapshot.Object{Suspended: true, Annotations: notes}, now); item.Text != c.want || listed != (c.want != "") {
			t.Errorf("from %s until %s: %q, want %q", c.at, c.until, item.Text, c.want)
		}
		if _, listed := digest.Suspension(&snapshot.Object{Annotations: notes}, now); listed {
			t.Error("a resumed object is listed")
		}
	}
}
