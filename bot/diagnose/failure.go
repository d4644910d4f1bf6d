package diagnose

import (
	"regexp"
	"slices"
	"strings"

	"towline/internal/snapshot"
)

// failure is what a controller last said went wrong.
type failure struct {
	kind            snapshot.Kind
	reason, message string
}

func (f failure) isZero() bool { return f.reason == "" && f.message == "" }

var (
	// remediationReasons replace the failure in Ready, and leave it in Released or TestSuccess.
	remediationReasons = []string{"RollbackSucceeded", "RollbackFailed", "UninstallSucceeded", "UninstallFailed"}
	// terminalReasons stall an object before any attempt, so they are newer than any other failure that it shows.
	terminalReasons = []string{"InvalidCELExpression", "AccessDenied", "FeatureGateDisabled"}
	// outOfRetries is all that Ready says under the beta APIs.
	outOfRetries = regexp.MustCompile(`^(install|upgrade) retries exhausted`)
	// preamble names the release and its chart, whose names must not be taken for symptoms.
	preamble = regexp.MustCompile(`^(Helm \w+ failed( for release \S+( with chart \S+)?)?|(Upgrade|Release|Rollback) "[^"]*" failed):\s+`)
)

// failureOf finds the condition that holds the cause. It stays the same while Flux retries or rolls back.
func failureOf(object *snapshot.Object) failure {
	ready, stalled := object.Condition(snapshot.Ready), object.Condition(snapshot.Stalled)
	from := func(c snapshot.Condition) failure { return failure{object.Kind, c.Reason, c.Message} }
	switch {
	case stalled.True() && slices.Contains(terminalReasons, stalled.Reason):
		return from(stalled)
	case ready.True() && !stalled.True():
		return failure{kind: object.Kind}
	case ready.False() && ready.Message != "" && !slices.Contains(remediationReasons, ready.Reason) && !outOfRetries.MatchString(ready.Message):
		return from(ready)
	}
	for _, name := range []string{snapshot.Released, snapshot.TestSuccess, snapshot.Healthy, "SourceVerified"} {
		ignored := name == snapshot.TestSuccess && object.Helm != nil && object.Helm.IgnoresTestFailures
		if c := object.Condition(name); c.False() && !ignored {
			return from(c)
		}
	}
	for _, name := range []string{snapshot.FetchFailed, "BuildFailed", "StorageOperationFailed"} {
		if c := object.Condition(name); c.True() {
			return from(c)
		}
	}
	switch {
	case ready.False():
		return from(ready)
	case stalled.True():
		return from(stalled)
	default:
		return failure{kind: object.Kind}
	}
}

const helmLogs = "Last Helm logs:"

// gist is the message without its preamble, and without the debug log that events append.
func gist(message string) string {
	message, _, _ = strings.Cut(message, helmLogs)
	return strings.TrimSpace(preamble.ReplaceAllString(message, ""))
}

// ends drops the middle of a very long message, since rules run while the engine waits. A wrapped error says what
// failed first and why last.
func ends(message string) string {
	const kept = 8 << 10
	message, _, _ = strings.Cut(message, helmLogs)
	if len(message) <= 2*kept {
		return message
	}
	return message[:kept] + "\n" + message[len(message)-kept:]
}

// oneLine makes a controller's message fit in a sentence.
func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// Brief gives the cause from an object's conditions alone. It quotes nothing that a controller wrote, so it is safe to
// post before the release's secrets are known.
func Brief(object *snapshot.Object) snapshot.Finding {
	if object.Deleting {
		return deletionFinding(object)
	}
	f := failureOf(object)
	r := ruleFor(f)
	finding := r.finding(object, f)
	// Whether a wait would end differently is for the workloads to say.
	finding.ResetHelps = finding.ResetHelps && !r.waits
	return finding
}

func deletionFinding(object *snapshot.Object) snapshot.Finding {
	finding := snapshot.Finding{
		Cause: DeletionStuck, Object: object.Target(), Evidence: []string{},
		Summary: "It was deleted, but a finalizer still holds it.",
		Advice:  "Mend what stops the clean-up. Removing the finalizer by hand leaves its objects behind.",
	}
	if len(object.Finalizers) > 0 {
		finding.Summary = "It was deleted, but is still held by the finalizer " + strings.Join(object.Finalizers, ", ") + "."
	}
	return finding
}
