package fluxfake

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	fluxmeta "github.com/fluxcd/pkg/apis/meta"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Change gives the release a new image, as a commit would. The controller has not looked at it yet.
func (r *Release) Change(image string) {
	r.setImage(image)
	r.object.Generation++
	r.clearFailures()
	r.put()
}

// Upgrade is Change and Begin.
func (r *Release) Upgrade(image string) {
	r.Change(image)
	r.Begin()
}

// Begin starts an attempt to upgrade, which runs until Succeed, Fail or FailAndRetry.
func (r *Release) Begin() {
	r.beginPass()
	running := fmt.Sprintf("Running 'upgrade' action with timeout of %s", r.object.GetTimeout().Duration)
	r.set(fluxmeta.ReconcilingCondition, metav1.ConditionTrue, fluxmeta.ProgressingReason, running)
	r.set(fluxmeta.ReadyCondition, metav1.ConditionUnknown, fluxmeta.ProgressingReason, running)
	r.put()
	r.noteAttempt()
	r.put()
	if len(r.records) == maxHistory {
		oldest := slices.IndexFunc(r.records, func(record *record) bool { return record.Info.Status != deployed })
		r.flux.writer.Delete(r.flux.untyped(r.secretOf(r.records[oldest])))
		r.records = slices.Delete(r.records, oldest, oldest+1)
	}
	r.addRecord(r.flux.clock.Now())
	r.flux.put(r.secretOf(r.latest()))
	r.deployment.Generation++
	r.putDeployment(false)
}

// RollOut has the Deployment become ready, of which Flux takes no notice.
func (r *Release) RollOut() { r.putDeployment(true) }

// Succeed ends the running attempt well.
func (r *Release) Succeed() {
	now := r.flux.clock.Now()
	r.putDeployment(true)
	for _, record := range r.records {
		if record.Info.Status == deployed {
			record.end(superseded, record.Info.Description, now)
			r.flux.put(r.secretOf(record))
		}
	}
	r.latest().end(deployed, "Upgrade complete", now)
	r.flux.put(r.secretOf(r.latest()))
	r.noteSuccess(now)
	r.put() // the conditions come one event before the rest of the status
	r.noteOutcome()
	r.put()
	r.endPass()
}

// Fail ends the running attempt with Helm's error, and stalls the release. For "", the wait has timed out.
func (r *Release) Fail(cause string) {
	r.fail(cause)
	r.set(fluxmeta.StalledCondition, metav1.ConditionTrue, "RetriesExceeded",
		fmt.Sprintf("Failed to upgrade after %d attempt(s)", r.object.Status.UpgradeFailures))
	r.endPass()
}

// FailAndRetry is Fail under the strategy RetryOnFailure, which never stalls. Begin starts the next attempt.
func (r *Release) FailAndRetry(cause string) {
	r.fail(cause)
	r.set(fluxmeta.ReconcilingCondition, metav1.ConditionTrue, fluxmeta.ProgressingWithRetryReason, "retrying after 5m0s")
	r.object.Status.ObservedGeneration = r.object.Generation
	r.put()
}

func (r *Release) fail(cause string) {
	name := r.object.Namespace + "/" + r.object.Name
	cause = cmp.Or(cause, fmt.Sprintf("timeout waiting for: [Deployment/%s status: 'InProgress']", name))
	r.latest().end(failed, fmt.Sprintf("Upgrade %q failed: %s", r.object.Name, cause), r.flux.clock.Now())
	r.flux.put(r.secretOf(r.latest()))
	message := fmt.Sprintf("Helm upgrade failed for release %s with chart %s@%s: %s", name, chartName, chartVersion, cause)
	r.set(helmv2.ReleasedCondition, metav1.ConditionFalse, helmv2.UpgradeFailedReason, message)
	r.set(fluxmeta.ReadyCondition, metav1.ConditionFalse, helmv2.UpgradeFailedReason, message)
	r.put()
	r.noteOutcome()
	r.object.Status.Failures++
	r.object.Status.UpgradeFailures++
	r.put()
}

// WaitFor blocks the release on another in its namespace.
func (r *Release) WaitFor(dependency string) {
	r.Block(helmv2.DependencyNotReadyReason, fmt.Sprintf("dependency '%s/%s' is not ready", r.object.Namespace, dependency))
}

// Block ends a pass before any action, with a reason such as SourceNotReady or ValuesError.
func (r *Release) Block(reason, message string) {
	r.beginPass()
	r.set(fluxmeta.ReadyCondition, metav1.ConditionFalse, reason, message)
	r.put()
}

// Pass is a reconcile with nothing to do. A blocked release goes back to the outcome of its last attempt, and a
// stalled one stalls again.
func (r *Release) Pass() {
	conditions := slices.Clone(r.object.Status.Conditions)
	r.beginPass()
	released := meta.FindStatusCondition(conditions, helmv2.ReleasedCondition)
	r.set(fluxmeta.ReadyCondition, released.Status, released.Reason, released.Message)
	if stalled := meta.FindStatusCondition(conditions, fluxmeta.StalledCondition); stalled != nil {
		r.set(stalled.Type, stalled.Status, stalled.Reason, stalled.Message)
	}
	r.endPass()
}

// Handle answers a new request in the release's annotations, and reports whether there was one. A reset of a failed
// release, or a force, begins an attempt; any other request is a Pass.
func (r *Release) Handle() bool {
	live := r.flux.writer.Live(r.flux.untyped(&r.object))
	if live == nil {
		return false
	}
	annotations, status := live.GetAnnotations(), &r.object.Status
	token := annotations[fluxmeta.ReconcileRequestAnnotation]
	if token == "" || token == r.request {
		return false
	}
	r.request = token
	reset, force := annotations[helmv2.ResetRequestAnnotation] == token, annotations[helmv2.ForceRequestAnnotation] == token
	if reset {
		status.LastHandledResetAt = token
		r.clearFailures()
	}
	if force {
		status.LastHandledForceAt = token
	}
	if force || reset && r.latest().Info.Status == failed {
		r.Begin()
	} else {
		r.Pass()
	}
	return true
}

// Delete removes the release and all that it made.
func (r *Release) Delete() {
	for _, record := range r.records {
		r.flux.writer.Delete(r.flux.untyped(r.secretOf(record)))
	}
	r.flux.writer.Delete(r.flux.untyped(&r.deployment))
	r.flux.writer.Delete(r.flux.untyped(&r.object))
}

func (r *Release) beginPass() {
	r.set(fluxmeta.ReconcilingCondition, metav1.ConditionTrue, fluxmeta.ProgressingReason, "Fulfilling prerequisites")
	r.put()
}

func (r *Release) endPass() {
	meta.RemoveStatusCondition(&r.object.Status.Conditions, fluxmeta.ReconcilingCondition)
	r.object.Status.ObservedGeneration = r.object.Generation
	r.object.Status.LastHandledReconcileAt = r.request
	r.put()
}

func (r *Release) noteAttempt() {
	status := &r.object.Status
	status.LastAttemptedGeneration = r.object.Generation
	status.LastAttemptedRevision = chartVersion
	status.LastAttemptedConfigDigest = digestOf(r.object.Spec.Values.Raw)
}

func (r *Release) noteSuccess(at time.Time) {
	action, reason := r.latest().action(), helmv2.UpgradeSucceededReason
	if action == helmv2.ReleaseActionInstall {
		reason = helmv2.InstallSucceededReason
	}
	message := fmt.Sprintf("Helm %s succeeded for release %s/%s.v%d with chart %s@%s",
		action, r.object.Namespace, r.object.Name, r.latest().Version, chartName, chartVersion)
	for _, kind := range []string{fluxmeta.ReadyCondition, helmv2.ReleasedCondition} {
		r.setAt(at, kind, metav1.ConditionTrue, reason, message)
	}
	r.clearFailures()
}

// noteOutcome brings the history up to date. It reaches back to the previous good revision.
func (r *Release) noteOutcome() {
	status, latest := &r.object.Status, r.latest()
	status.LastAttemptedReleaseAction = latest.action()
	status.LastAttemptedReleaseActionDuration = &metav1.Duration{Duration: latest.written.Sub(latest.Info.LastDeployed)}
	status.History = nil
	for _, record := range slices.Backward(r.records) {
		status.History = append(status.History, record.snapshot())
		if record != latest && record.Info.Status != failed {
			break
		}
	}
	status.History[0].Action = latest.action()
}

func (r *Release) clearFailures() { r.object.Status.Failures, r.object.Status.UpgradeFailures = 0, 0 }

func (r *Release) set(kind string, status metav1.ConditionStatus, reason, message string) {
	r.setAt(r.flux.clock.Now(), kind, status, reason, message)
}

func (r *Release) setAt(at time.Time, kind string, status metav1.ConditionStatus, reason, message string) {
	setCondition(&r.object.Status.Conditions, at,
		metav1.Condition{Type: kind, Status: status, Reason: reason, Message: message, ObservedGeneration: r.object.Generation})
}

func (r *Release) put() { r.flux.put(&r.object) }
