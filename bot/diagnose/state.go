package diagnose

import (
	"slices"
	"strings"

	"towline/internal/snapshot"
)

func (d *diagnosis) healthy() bool { return Healthy(d.Subject) }

// Healthy reports whether an object's own status says that all is well.
func Healthy(object *snapshot.Object) bool {
	switch {
	case object.Deleting:
		return false
	case object.Kind == snapshot.PlainHelm:
		return object.Helm != nil && object.Helm.Latest().Status.Good()
	case object.Workload != nil:
		return object.Workload.Available >= object.Workload.Desired
	case object.Artifact != nil && object.Artifact.Static:
		return true
	default:
		return object.Condition(snapshot.Ready).True() && !object.Condition(snapshot.Stalled).True()
	}
}

// retrying reports whether a deploy is under way, so that what is unready may merely be starting.
func (d *diagnosis) retrying() bool {
	_, running := d.Subject.RunningAction()
	return running || d.Attempt != nil && d.Attempt.Status.Pending()
}

// undone reports whether the failed attempt was rolled back or uninstalled, so that what runs now says nothing of it.
func (d *diagnosis) undone() bool {
	action, _ := d.Subject.RunningAction()
	return d.RolledBack || d.Subject.Condition(snapshot.Remediated).Status != "" || action.Name == "rollback" || action.Name == "uninstall"
}

// attempt is the record of the attempt that the failure is about. A failure before Helm stores one has none.
func (d *diagnosis) attempt() *snapshot.Record {
	record, state := d.Attempt, d.Subject.Helm
	if record == nil || d.Subject.Kind != snapshot.HelmRelease || d.healthy() {
		return record
	}
	if d.blocked() {
		return nil
	}
	i := slices.IndexFunc(state.History, func(r snapshot.Revision) bool { return r.Number == record.Revision })
	if i >= 0 && state.AttemptedValuesDigest != "" &&
		(state.History[i].ValuesDigest != state.AttemptedValuesDigest || state.History[i].ChartVersion != state.AttemptedChartVersion) {
		return nil
	}
	return record
}

// awaited returns the objects that the failure's message names.
func (d *diagnosis) awaited() []snapshot.Ref {
	refs := snapshot.Awaited(d.Subject.Cluster, d.failure.message)
	for i, ref := range refs {
		if j := slices.IndexFunc(d.Resources, func(r snapshot.Resource) bool { return r.Kind == ref.Kind && r.Name == ref.Name }); ref.Namespace == "" && j >= 0 {
			refs[i] = d.Resources[j].Ref
		}
	}
	return refs
}

// mayHaveBlocked reports whether the message names the object, or names none.
func (d *diagnosis) mayHaveBlocked(ref snapshot.Ref) bool {
	awaited := d.awaited()
	return len(awaited) == 0 || slices.Contains(awaited, ref)
}

func (d *diagnosis) unready() []snapshot.Resource {
	return slices.DeleteFunc(slices.Clone(d.Resources), func(r snapshot.Resource) bool { return r.Health.Current() || r.Health.Status == "" })
}

// allCurrent reports whether Flux's wait would end now: nothing is unready, and all that it was for could be read.
func (d *diagnosis) allCurrent() bool {
	awaited := d.awaited()
	unseen := len(awaited) == 0 || slices.ContainsFunc(awaited, func(ref snapshot.Ref) bool {
		return !slices.ContainsFunc(d.Resources, func(r snapshot.Resource) bool { return r.Ref == ref && r.Health.Current() })
	})
	return (d.Complete || !unseen) && len(d.Resources) > 0 && len(d.unready()) == 0
}

// blocked reports whether the release has not been attempted, because it waits for something else.
func (d *diagnosis) blocked() bool {
	return d.rule.cause == DependencyNotReady || d.rule.cause == ValuesReference || aboutSource(d.failure)
}

func names(refs []snapshot.Ref) []string {
	var texts []string
	for _, ref := range refs {
		texts = append(texts, ref.String())
	}
	return texts
}

func refsOf(resources []snapshot.Resource) []snapshot.Ref {
	var refs []snapshot.Ref
	for _, r := range resources {
		refs = append(refs, r.Ref)
	}
	return refs
}

// lastFailure adds to the conditions what only the evidence knows: a plain release's record, and the error of a
// Kustomization's last pass, which the next pass wipes from its status.
func lastFailure(e *snapshot.Evidence) failure {
	subject := e.Subject
	f := failureOf(subject)
	if subject.Kind == snapshot.PlainHelm && e.Attempt != nil && e.Attempt.Status == snapshot.StatusFailed {
		return failure{kind: subject.Kind, message: e.Attempt.Description}
	}
	if !f.isZero() || subject.Kustomize == nil || Healthy(subject) {
		return f
	}
	for _, event := range e.Events {
		mended := slices.ContainsFunc(subject.Kustomize.History, func(pass snapshot.KustomizePass) bool {
			return strings.HasSuffix(pass.Status, "Succeeded") && !pass.Last.Before(event.Last)
		})
		if event.About == subject.Ref && !mended {
			return failure{subject.Kind, event.Reason, event.Message}
		}
	}
	return f
}
