package drift

import (
	"context"
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"towline/internal/fields"
	"towline/internal/snapshot"
	"towline/k8s/helm"
)

// Reasons why a Helm release has nothing to be compared with.
var (
	ErrDeploying   = errors.New("it is being deployed")
	ErrNotDeployed = errors.New("it has no deployed revision")
)

// departure is an object that is not as it was deployed. It holds secrets in clear.
type departure struct {
	wanted *unstructured.Unstructured
	// live is nil for a missing object.
	live   *unstructured.Unstructured
	fields []changedField
}

type changedField struct {
	mismatch
	by owner
}

func (c *Checker) helm(ctx context.Context, release *snapshot.Object) (snapshot.Drift, error) {
	deployed, failed, err := c.revisions(ctx, release)
	if err != nil {
		return snapshot.Drift{}, err
	}
	unchecked := gaps{}
	departures, checked, err := c.departures(ctx, release, deployed, unchecked)
	if err != nil {
		return snapshot.Drift{}, err
	}
	drift := snapshot.Drift{Release: release.Ref, Revision: deployed.Revision, Checked: checked, Objects: []snapshot.DriftedObject{}}
	if len(departures)+len(unchecked) == 0 {
		return drift, nil
	}
	if failed != nil {
		// A failed upgrade leaves a mix of two revisions. Only what fits neither has drifted.
		others, _, err := c.departures(ctx, release, failed, gaps{})
		if err != nil {
			return snapshot.Drift{}, err
		}
		departures = alsoIn(departures, others)
	}
	ignored, err := c.rules(ctx, release)
	if err != nil {
		return snapshot.Drift{}, err
	}
	if departures = without(departures, ignored); len(departures) == 0 && len(unchecked) == 0 {
		return drift, nil
	}
	redactor := c.redactor(ctx, release).WithRecords(deployed)
	for _, d := range departures {
		drift.Objects = append(drift.Objects, d.shown(redactor))
	}
	drift.Unchecked = unchecked.lines(redactor)
	return drift, nil
}

// revisions opens the deployed revision, and the failed one after it if there is one.
func (c *Checker) revisions(ctx context.Context, release *snapshot.Object) (deployed, failed *snapshot.Record, err error) {
	if action, running := release.RunningAction(); running && action.Name != "correct cluster drift" && !release.Suspended {
		return nil, nil, ErrDeploying
	}
	// The known history spares a listing of Secrets, which costs as much as the namespace is large.
	if latest := release.Helm.Latest(); latest.Status == snapshot.StatusDeployed {
		if record, err := helm.Read(ctx, c.Conn, release, latest.Number); err == nil && record.Status == snapshot.StatusDeployed {
			return record, nil, nil
		}
	}
	revisions, err := helm.Revisions(ctx, c.Conn, release)
	if err != nil {
		return nil, nil, err
	}
	at := slices.IndexFunc(revisions, func(r snapshot.Revision) bool { return r.Status == snapshot.StatusDeployed })
	switch {
	case len(revisions) > 0 && revisions[0].Status.Pending():
		return nil, nil, ErrDeploying
	case at < 0:
		return nil, nil, ErrNotDeployed
	case at > 0:
		if failed, err = helm.Read(ctx, c.Conn, release, revisions[0].Number); err != nil {
			return nil, nil, err
		}
	}
	deployed, err = helm.Read(ctx, c.Conn, release, revisions[at].Number)
	return deployed, failed, err
}

func (c *Checker) departures(ctx context.Context, release *snapshot.Object, record *snapshot.Record, unchecked gaps) (all []departure, checked int, err error) {
	objects, err := helm.Objects(record)
	if err != nil {
		return nil, 0, err
	}
	for _, wanted := range objects {
		if optedOut(wanted) {
			continue
		}
		d := departure{wanted: wanted}
		if d.live, err = c.fetch(ctx, release, wanted, record.Namespace); err == nil && d.live != nil {
			d.fields, err = c.changedFields(ctx, record, wanted, d.live)
		}
		if ctx.Err() != nil {
			return nil, 0, ctx.Err()
		}
		if err != nil {
			unchecked.add(wanted, err)
			continue
		}
		checked++
		expires := fields.At(wanted.Object, "spec", "ttlSecondsAfterFinished") != nil
		if len(d.fields) > 0 || d.live == nil && !expires {
			all = append(all, d)
		}
	}
	return all, checked, nil
}

func (c *Checker) changedFields(ctx context.Context, record *snapshot.Record, wanted, live *unstructured.Unstructured) ([]changedField, error) {
	if optedOut(live) {
		return nil, nil
	}
	root, err := c.schemas.of(ctx, c.Conn, wanted.GroupVersionKind())
	if err != nil {
		return nil, err
	}
	found := mismatches(place{}, root, settable(wanted), live.Object)
	if len(found) == 0 {
		return nil, nil
	}
	deployers := []string{record.Writer, "helm"}
	if record.Writer == helm.FluxWriter {
		deployers = deployers[:1]
	}
	owners := ownersOf(live)
	var changed []changedField
	for _, m := range found {
		by, drifted := blame(m, owners, deployers, record.ServerSideApply)
		// Helm writes this label itself, whatever the chart says.
		helms := m.pointer == "/metadata/labels/app.kubernetes.io~1managed-by" && m.found == "Helm"
		if drifted && !helms && (m.pointer != "/spec/replicas" || !c.autoscaled(ctx, live, by)) {
			changed = append(changed, changedField{m, by})
		}
	}
	return changed, nil
}

// narrowed keeps the fields and the missing objects for which keep holds. A missing object's pointer is "".
func narrowed(departures []departure, keep func(d departure, pointer string, path fields.Path) bool) []departure {
	var kept []departure
	for _, d := range departures {
		d.fields = slices.DeleteFunc(d.fields, func(f changedField) bool { return !keep(d, f.pointer, f.shown) })
		if len(d.fields) > 0 || d.live == nil && keep(d, "", nil) {
			kept = append(kept, d)
		}
	}
	return kept
}

func without(departures []departure, ignored rules) []departure {
	return narrowed(departures, func(d departure, pointer string, _ fields.Path) bool { return !ignored.exclude(d.wanted, pointer) })
}

func alsoIn(departures, others []departure) []departure {
	return narrowed(departures, func(d departure, _ string, path fields.Path) bool {
		return slices.ContainsFunc(others, func(other departure) bool {
			return named(other.wanted, "", nil).String() == named(d.wanted, "", nil).String() &&
				(other.live == nil || slices.ContainsFunc(other.fields, func(f changedField) bool { return slices.Equal(f.shown, path) }))
		})
	})
}
