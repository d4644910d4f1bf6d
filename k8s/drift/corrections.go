package drift

import (
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"towline/internal/snapshot"
)

// historyLength is how many builds kustomize-controller keeps in status.history.
const historyLength = 5

// corrections counts, at least, how often Flux wrote an object again while what it wanted stayed the same.
func corrections(release *snapshot.Object, deeds []Deed, object *unstructured.Unstructured) int {
	times := 0
	for _, deed := range deeds {
		if deed.Kind == object.GetKind() && deed.Namespace == object.GetNamespace() && deed.Name == object.GetName() && deed.Action != "deleted" {
			times += unexplained(release, deed)
		}
	}
	return times
}

// unexplained counts the writes of one event that no new build accounts for. An event merges its repeats across
// commits, and keeps the revision of the first.
func unexplained(release *snapshot.Object, deed Deed) int {
	history := release.Kustomize.History
	if len(history) == 0 { // before Flux 2.7
		if deed.Revision == release.Kustomize.AppliedRevision {
			return deed.Times - 1
		}
		return 0
	}
	settled, builds, known := history[0].First, 0, len(history) < historyLength
	for i, build := range history {
		// A revert reuses its entry. It was applied within an interval of the last pass of the build that it undid.
		if i > 0 && build.Last.After(history[0].First) {
			settled = latest(settled, build.Last.Add(release.Interval+history[0].Duration))
		}
		if !build.Last.Before(deed.First) {
			builds++
		}
		known = known || build.Last.Before(deed.First)
	}
	switch {
	case !deed.Last.After(settled):
		return 0
	case deed.First.After(settled):
		return deed.Times
	case known:
		return max(1, deed.Times-builds)
	case deed.Times > 2*historyLength && time.Duration(2*deed.Times)*release.Interval > deed.Last.Sub(deed.First):
		return 2 // it is written on most passes, though the builds can no longer be counted
	default:
		return 1
	}
}

func latest(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
