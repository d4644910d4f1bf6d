package baseline

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"towline/internal/message"
	"towline/internal/snapshot"
	"towline/k8s/api"
)

const (
	passSucceeded = "ReconciliationSucceeded"
	// keptPasses is how many entries kustomize-controller keeps. With fewer, the oldest is the first there was.
	keptPasses = 5
)

// Unrecorded returns the deploys that the cluster knows of and the history lacks, oldest first. The records, oldest
// first, may be few or none. justApplied says that a Kustomization's output was seen to change with its latest pass.
func (h *History) Unrecorded(object *snapshot.Object, records []*snapshot.Record, justApplied bool) []api.Deploy {
	if object.Kustomize != nil {
		return slices.DeleteFunc(fromPasses(object.Kustomize.History, justApplied), func(d api.Deploy) bool {
			return d.Started.Time.Before(h.Last().Started.Time) || h.Has(d.Revision, d.Started.Time)
		})
	}
	deploys := FromRecords(records)
	if object.Kind == snapshot.HelmRelease && object.Helm != nil {
		deploys = withStatus(deploys, object)
	}
	for i, d := range slices.Backward(deploys) {
		if h.Has(d.Revision, d.Started.Time) {
			return deploys[i+1:]
		}
	}
	return deploys
}

// withStatus adds what a HelmRelease's status says of its latest deploy, which is all there is without the records.
func withStatus(deploys []api.Deploy, object *snapshot.Object) []api.Deploy {
	latest := object.Helm.Latest()
	if latest.Started.IsZero() || !latest.Status.Good() && latest.Status != snapshot.StatusFailed {
		return deploys
	}
	revision := strconv.Itoa(latest.Number)
	i := slices.IndexFunc(deploys, func(d api.Deploy) bool { return d.Revision == revision })
	if i < 0 {
		i, deploys = len(deploys), append(deploys, api.Deploy{
			Revision: revision, Action: latestAction(object), Outcome: outcomeOf(latest.Status),
			Started: metav1.NewTime(latest.Started), Chart: message.Shorten(latest.ChartVersion, 64),
		})
	}
	d, released := &deploys[i], object.Condition(snapshot.Released)
	// The duration is that of the last attempt, which may be a later one that stored no record.
	if d.Action == api.Rollback || released.True() != latest.Status.Good() {
		return deploys
	}
	d.Duration.Duration = max(d.Duration.Duration, object.Helm.LastDuration.Round(time.Millisecond))
	// Flux before 2.7 keeps no duration, but Released changes when the action ends.
	if took := released.Since.Sub(latest.Started); d.Duration.Duration == 0 && took >= 0 && took < maxPlausible {
		d.Duration.Duration = max(took, time.Second)
	}
	return deploys
}

func latestAction(object *snapshot.Object) api.DeployAction {
	switch latest := object.Helm.Latest(); {
	case latest.Action == string(api.Rollback), latest.Action == "" && latest.Status.Good() && object.Condition(snapshot.Remediated).True():
		return api.Rollback
	case latest.Number == 1, cmp.Or(latest.Action, object.Helm.LastAction) == string(api.Install):
		return api.Install
	default:
		return api.Upgrade
	}
}

// fromPasses gives the passes that applied a change. Every later pass with the same output overwrites an entry's
// duration, so only an entry of one pass is a deploy, or one that a revert has just brought back to the front.
func fromPasses(passes []snapshot.KustomizePass, justApplied bool) []api.Deploy {
	var deploys []api.Deploy
	for i, pass := range slices.Backward(passes) {
		unchanged := i+1 < len(passes) && passes[i+1].Digest == pass.Digest && (succeeded(passes[i+1]) || pass.Total != 1)
		if unchanged || pass.Total != 1 && (i > 0 || !justApplied) {
			continue
		}
		d := api.Deploy{
			Revision: ShortRevision(pass.Revision), Action: api.Upgrade, Outcome: api.DeployFailed,
			Started:  metav1.NewTime(pass.Last.Add(-pass.Duration).Truncate(time.Second)),
			Duration: metav1.Duration{Duration: pass.Duration.Round(time.Millisecond)},
		}
		if pass.Status == passSucceeded {
			d.Outcome = api.DeploySucceeded
		}
		if len(passes) < keptPasses && pass.Total == 1 && !slices.ContainsFunc(passes[i+1:], succeeded) {
			d.Action = api.Install
		}
		deploys = append(deploys, d)
	}
	return deploys
}

func succeeded(pass snapshot.KustomizePass) bool { return pass.Status == passSucceeded }

// RunningInFlux returns the deploy that a Flux object's status says is under way, timed from its own start.
func RunningInFlux(object *snapshot.Object, now time.Time) (api.Deploy, bool) {
	deploy := func(revision string, action api.DeployAction, started time.Time) (api.Deploy, bool) {
		return api.Deploy{
			Revision: revision, Action: action, Outcome: api.DeployRunning,
			Started: metav1.NewTime(started), Duration: metav1.Duration{Duration: now.Sub(started)},
		}, !started.IsZero() && !object.Suspended && !object.Deleting
	}
	if action, running := object.RunningAction(); running && object.Helm != nil && action.Name == string(api.Upgrade) {
		return deploy(strconv.Itoa(object.Helm.Latest().Number+1), api.Upgrade, action.Started)
	}
	// Whether a pass changes anything shows only at its end. One with a new revision or spec may.
	state, ready := object.Kustomize, object.Condition(snapshot.Ready)
	if state == nil || ready.Status != "Unknown" || len(state.History) == 0 || !succeeded(state.History[0]) ||
		state.AttemptedRevision == state.AppliedRevision && object.Generation == object.ObservedGeneration {
		return api.Deploy{}, false
	}
	return deploy(ShortRevision(state.AttemptedRevision), api.Upgrade, ready.Since)
}

// ShortRevision turns a source's "main@sha1:1a2b3c4d…" into "main@1a2b3c4".
func ShortRevision(revision string) string {
	if named, digest, found := strings.Cut(revision, ":"); found {
		revision = named[:strings.LastIndex(named, "@")+1] + digest[:min(len(digest), 7)]
	}
	return message.Shorten(revision, 80)
}
