package incident

import "towline/internal/snapshot"

// State is how an object stands at one moment.
type State string

// The states.
const (
	StateReady     State = "ready"
	StateSuspended State = "suspended"
	StateDeleting  State = "deleting"
	// StateWorking is an attempt under way.
	StateWorking State = "working"
	// StateWaiting is a wait for a source or a dependency.
	StateWaiting State = "waiting"
	// StateUnhandled is a change or a request that the controller has not begun on.
	StateUnhandled State = "unhandled"
	// StateStalled means that Flux has given up.
	StateStalled State = "stalled"
	// StateFailed is a failed Helm action.
	StateFailed State = "failed"
	// StateNotReady is any other failure. Flux retries these.
	StateNotReady State = "not ready"
)

// Healthy reports whether the state needs nobody's attention now or later.
func (s State) Healthy() bool { return s == StateReady || s == StateSuspended }

// Failure reports whether an attempt has gone wrong.
func (s State) Failure() bool { return s == StateStalled || s == StateFailed || s == StateNotReady }

// Assess says how an object stands, from its status alone.
func Assess(object *snapshot.Object) State {
	switch {
	case object.Deleting:
		return StateDeleting
	case object.Workload != nil:
		return assessWorkload(object)
	case object.Kind == snapshot.PlainHelm:
		return assessRecord(object.Helm.Latest().Status)
	case object.Suspended:
		return StateSuspended
	case object.Artifact != nil && object.Artifact.Static:
		return StateReady
	case object.Condition(snapshot.Stalled).True():
		return StateStalled
	}
	ready, reconciling := object.Condition(snapshot.Ready), object.Condition(snapshot.Reconciling)
	switch {
	case ready.False():
		return assessFailure(object, ready)
	case object.Kind == snapshot.ExternalArtifact:
		// Another controller writes these, and need not follow Flux's rules for status.
		return StateReady
	case ready.True() && !generationLags(object) && (reconciling.True() || !requestLags(object)):
		return StateReady
	case reconciling.True() || ready.Status == "Unknown":
		return StateWorking
	default:
		return StateUnhandled
	}
}

func generationLags(object *snapshot.Object) bool {
	return object.ObservedGeneration > 0 && object.ObservedGeneration < object.Generation
}

func requestLags(object *snapshot.Object) bool {
	token := object.Annotations[snapshot.RequestedAtAnnotation]
	return token != "" && token != object.Handled.Reconcile
}

func assessFailure(object *snapshot.Object, ready snapshot.Condition) State {
	switch ready.Reason {
	case "DependencyNotReady", "SourceNotReady", "ArtifactFailed", "NoSourceArtifact", "SourceUnavailable":
		return StateWaiting
	case "HealthCheckCanceled":
		return StateWorking
	case "InstallFailed", "UpgradeFailed", "TestFailed", "RollbackSucceeded", "RollbackFailed", "UninstallSucceeded", "UninstallFailed":
		if object.Kind == snapshot.HelmRelease {
			return StateFailed
		}
	}
	return StateNotReady
}

func assessRecord(status snapshot.RecordStatus) State {
	switch {
	case status == snapshot.StatusFailed:
		return StateFailed
	case status == snapshot.StatusUninstalling:
		return StateDeleting
	case status.Pending():
		return StateWorking
	default:
		return StateReady
	}
}

func assessWorkload(object *snapshot.Object) State {
	switch w := object.Workload; {
	case w.Available >= w.Desired && w.Updated >= w.Desired:
		return StateReady
	case w.Available >= w.Desired || generationLags(object):
		return StateWorking
	default:
		return StateNotReady
	}
}
