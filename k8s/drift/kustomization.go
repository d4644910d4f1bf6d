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
func (c *Checker) kustomization(ctx context.Context, release *snapshot.Object) (findings, error) {
	live, err := flux.Fetch(ctx, c.Conn, release.Ref)
	if err != nil {
		return findings{}, err
	}
	if fields.At(live.Object, "status", "inventory") == nil {
		return findings{}, ErrNotDeployed
	}
	var found findings
	deeds, err := c.Deeds(ctx, release)
	if err != nil {
		events := &unstructured.Unstructured{}
		events.SetKind("Event")
		found.unchecked.add(events, errNoEvents)
	}
	for _, stub := range inventory(live) {
		// Any version will do, and the one that was applied may be served no longer.
		stub.SetGroupVersionKind(stub.GroupVersionKind().GroupKind().WithVersion(c.servedVersion(stub)))
		object, err := c.fetch(ctx, release, stub, release.Namespace)
		switch times := corrections(release, deeds, stub); {
		case ctx.Err() != nil:
			return findings{}, ctx.Err()
		case err != nil && !errors.Is(err, errUnserved):
			found.unchecked.add(stub, err)
			continue
		case object == nil && stub.GetKind() != "Job": // a finished Job may have been cleaned up
			found.departures = append(found.departures, departure{wanted: stub, state: snapshot.DriftMissing})
		case times >= 2:
			found.departures = append(found.departures, departure{wanted: stub, state: snapshot.DriftCorrected, corrections: times})
		}
		found.checked++
	}
	return found, nil
}

var errNoEvents = errors.New("unreadable, so what Flux keeps correcting is unknown")

func (c *Checker) servedVersion(object *unstructured.Unstructured) string {
	kind := object.GroupVersionKind()
	if mapping, err := c.Conn.Mapper.RESTMapping(kind.GroupKind()); err == nil {
		return mapping.GroupVersionKind.Version
	}
	return kind.Version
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
	byName, err := c.deeds.get(release.Namespace, func() (map[string][]Deed, error) {
		selector := k8sfields.Set{"involvedObject.kind": string(snapshot.Kustomization)}
		events, err := c.Conn.Core.CoreV1().Events(release.Namespace).List(ctx, metav1.ListOptions{FieldSelector: selector.String()})
		if err != nil {
			return nil, fmt.Errorf("reading its events: %w", err)
		}
		byName := map[string][]Deed{}
		for i := range events.Items {
			name := events.Items[i].InvolvedObject.Name
			byName[name] = append(byName[name], deedsOf(&events.Items[i])...)
		}
		return byName, nil
	})
	return slices.SortedStableFunc(slices.Values(byName[release.Name]), func(a, b Deed) int { return a.Last.Compare(b.Last) }), err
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
