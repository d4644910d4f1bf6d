package drift

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/fluxcd/cli-utils/pkg/object"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	k8sfields "k8s.io/apimachinery/pkg/fields"

	"towline/internal/fields"
	"towline/internal/redact"
	"towline/internal/snapshot"
	"towline/k8s/flux"
)

const kustomizeGroup = "kustomize.toolkit.fluxcd.io"

// inventory gives the objects that a Kustomization last applied, by their names alone.
func inventory(kustomization *unstructured.Unstructured) []*unstructured.Unstructured {
	entries, _ := fields.At(kustomization.Object, "status", "inventory", "entries").([]any)
	var objects []*unstructured.Unstructured
	for _, entry := range entries {
		id, err := object.ParseObjMetadata(fields.TextAt(entry, "id"))
		if err != nil {
			continue
		}
		stub := &unstructured.Unstructured{}
		stub.SetGroupVersionKind(id.GroupKind.WithVersion(fields.TextAt(entry, "v")))
		stub.SetNamespace(id.Namespace)
		stub.SetName(id.Name)
		objects = append(objects, stub)
	}
	return objects
}

// kustomization finds what can be found without the desired state, which Flux stores nowhere.
func (c *Checker) kustomization(ctx context.Context, release *snapshot.Object) (snapshot.Drift, error) {
	live, err := flux.Fetch(ctx, c.Conn, release.Ref)
	if err != nil {
		return snapshot.Drift{}, err
	}
	drift := snapshot.Drift{Release: release.Ref, Objects: []snapshot.DriftedObject{}}
	deeds, err := c.Deeds(ctx, release)
	if err != nil {
		drift.Unchecked = []string{"what Flux keeps correcting: " + redact.Text(err.Error())}
	}
	unchecked := gaps{}
	for _, stub := range inventory(live) {
		found, err := c.fetch(ctx, release, stub, release.Namespace)
		switch {
		case ctx.Err() != nil:
			return snapshot.Drift{}, ctx.Err()
		case err != nil && !errors.Is(err, errUnserved):
			unchecked.add(stub, err)
			continue
		case found == nil && stub.GetKind() != "Job": // a finished Job may have been cleaned up
			drift.Objects = append(drift.Objects, named(stub, snapshot.DriftMissing, nil))
		default:
			if times := corrections(release, deeds, stub); times >= 2 {
				drift.Objects = append(drift.Objects, named(stub, snapshot.DriftCorrected, nil))
				drift.Objects[len(drift.Objects)-1].Corrections = times
			}
		}
		drift.Checked++
	}
	if len(drift.Objects)+len(unchecked) > 0 {
		redactor := c.redactor(ctx, release)
		for i, o := range drift.Objects {
			drift.Objects[i].Namespace, drift.Objects[i].Name = redactor.Name(o.Namespace), redactor.Name(o.Name)
		}
		drift.Unchecked = append(drift.Unchecked, unchecked.lines(redactor)...)
	}
	return drift, nil
}

// Deed is something that kustomize-controller says it did to an object. Kubernetes merges repeats into one event.
type Deed struct {
	Kind, Namespace, Name string
	// Action is "created", "configured" or "deleted".
	Action string
	// Revision is the source's revision the first time.
	Revision    string
	First, Last time.Time
	Times       int
}

// Deeds reads a Kustomization's events, which last about an hour. They are oldest first.
func (c *Checker) Deeds(ctx context.Context, release *snapshot.Object) ([]Deed, error) {
	selector := k8sfields.Set{"involvedObject.kind": string(release.Kind), "involvedObject.name": release.Name}
	events, err := c.Conn.Core.CoreV1().Events(release.Namespace).List(ctx, metav1.ListOptions{FieldSelector: selector.String(), ResourceVersion: "0"})
	if err != nil {
		return nil, fmt.Errorf("reading its events: %w", err)
	}
	var deeds []Deed
	for i := range events.Items {
		deeds = append(deeds, deedsOf(&events.Items[i])...)
	}
	slices.SortStableFunc(deeds, func(a, b Deed) int { return a.Last.Compare(b.Last) })
	return deeds, nil
}

func deedsOf(event *corev1.Event) []Deed {
	deed := Deed{Revision: event.Annotations[kustomizeGroup+"/revision"], First: event.FirstTimestamp.Time,
		Last: event.LastTimestamp.Time, Times: max(1, int(event.Count))}
	if deed.First.IsZero() {
		deed.First, deed.Last = event.EventTime.Time, event.EventTime.Time
	}
	if event.Series != nil {
		deed.Last, deed.Times = event.Series.LastObservedTime.Time, int(event.Series.Count)
	}
	var deeds []Deed
	for line := range strings.Lines(event.Message) {
		subject, action, _ := strings.Cut(strings.TrimSpace(line), " ")
		parts := strings.Split(subject, "/")
		if len(parts) == 2 {
			parts = []string{parts[0], "", parts[1]}
		}
		if len(parts) == 3 && slices.Contains([]string{"created", "configured", "deleted"}, action) {
			deed.Kind, deed.Namespace, deed.Name, deed.Action = parts[0], parts[1], parts[2], action
			deeds = append(deeds, deed)
		}
	}
	return deeds
}

// corrections counts, at least, how often Flux wrote an object again while what it wanted stayed the same.
func corrections(release *snapshot.Object, deeds []Deed, object *unstructured.Unstructured) int {
	var settled time.Time // since when the built output has been the same
	for i, pass := range release.Kustomize.History {
		if end := pass.Last; i == 0 {
			settled = pass.First
		} else if end.After(settled) {
			settled = end
		}
	}
	times := 0
	for _, deed := range deeds {
		switch {
		case deed.Kind != object.GetKind() || deed.Namespace != object.GetNamespace() || deed.Name != object.GetName():
		case deed.Action == "deleted":
		case !settled.IsZero() && deed.First.After(settled):
			times += deed.Times
		case deed.Revision == release.Kustomize.AppliedRevision:
			times += deed.Times - 1
		case !settled.IsZero() && deed.Times > 2 && deed.Last.After(settled.Add(2*release.Interval)):
			times += 2
		}
	}
	return times
}
