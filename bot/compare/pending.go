package compare

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"towline/bot/change"
	"towline/internal/fields"
	"towline/internal/snapshot"
	"towline/k8s/access"
	"towline/k8s/flux"
	"towline/k8s/render"
)

// Pending compares what is deployed with what Flux would apply now.
func (c Comparer) Pending(ctx context.Context, release *snapshot.Object, asker access.Asker) (change.Diff, error) {
	if release.Kind == snapshot.PlainHelm {
		return change.Diff{}, change.InputError{Err: fmt.Errorf("%s was made by the helm command, so Flux has nothing pending for it", release.Ref)}
	}
	j, err := c.start(release, asker)
	if err != nil {
		return change.Diff{}, err
	}
	spec, err := flux.Fetch(ctx, j.conn, release.Ref)
	if err != nil {
		return change.Diff{}, err
	}
	source, err := j.source(ctx, release.Source)
	if err != nil {
		return change.Diff{}, err
	}
	j.redactor, _ = j.finder().For(ctx, release) // after an error it hides more
	diff, err := j.fromSource(ctx, spec, source)
	if wanted := otherChart(spec, source); wanted != "" {
		diff.Notes = append(diff.Notes, fmt.Sprintf("The spec asks for %s, which Flux has not fetched. This shows the chart that it holds.", wanted))
	}
	return j.finish(diff, err)
}

// source reads the source of a release. Anyone can name a source in another namespace, so its content is shown only to
// someone who may get it, unless helm-controller itself made it for this release.
func (j *job) source(ctx context.Context, ref snapshot.Ref) (*unstructured.Unstructured, error) {
	if ref.IsZero() {
		return nil, fmt.Errorf("%s names no source", j.release.Ref)
	}
	source, err := flux.Fetch(ctx, j.conn, ref)
	own := err == nil && source.GetLabels()["helm.toolkit.fluxcd.io/name"] == j.release.Name &&
		source.GetLabels()["helm.toolkit.fluxcd.io/namespace"] == j.release.Namespace
	if ref.Namespace != j.release.Namespace && !own {
		if refused := j.asker.Require(ctx, access.On("get", ref)); refused != nil {
			return nil, refused
		}
	}
	return source, err
}

func (j *job) fromSource(ctx context.Context, spec, source *unstructured.Unstructured) (change.Diff, error) {
	artifact, err := j.renderer().Download(ctx, source)
	if err != nil {
		return change.Diff{}, err
	}
	if j.release.Kind == snapshot.Kustomization {
		return j.built(ctx, spec, artifact)
	}
	return j.rendered(ctx, spec, render.ArtifactChart(artifact, snapshot.Kind(source.GetKind())))
}

func (j *job) rendered(ctx context.Context, spec *unstructured.Unstructured, chart render.Chart) (change.Diff, error) {
	deployed, err := j.deployed(ctx)
	if err != nil {
		return change.Diff{}, err
	}
	wanted, err := j.decode(withoutStatus(spec))
	if err != nil {
		return change.Diff{}, err
	}
	rendering, err := j.renderer().Helm(ctx, render.HelmJob{Release: spec, ReleaseName: wanted.Helm.ReleaseName, Chart: chart,
		Deployed: deployed, Now: j.Clock.Now()})
	if err != nil {
		return change.Diff{}, err
	}
	j.redactor = j.redactor.WithRecords(rendering.Record)
	diff, err := change.Records(deployed, rendering.Record, j.redactor, change.Options{Again: rendering.Again, Scrambled: rendering.Scrambled})
	diff.From, diff.To, diff.Notes = label(deployed), "pending", append(diff.Notes, rendering.Notes...)
	return diff, err
}

func withoutStatus(object *unstructured.Unstructured) *unstructured.Unstructured {
	bare := object.DeepCopy()
	delete(bare.Object, "status")
	return bare
}

func (j *job) decode(object *unstructured.Unstructured) (*snapshot.Object, error) {
	raw, err := object.MarshalJSON()
	if err != nil {
		return nil, err
	}
	return flux.Decode(j.conn.Name, raw)
}

// otherChart names the chart that a HelmRelease asks for, if its HelmChart holds another, as while it is suspended.
func otherChart(release, source *unstructured.Unstructured) string {
	template, held := fields.At(release.Object, "spec", "chart", "spec"), source.Object["spec"]
	if template == nil || source.GetKind() != string(snapshot.HelmChart) {
		return ""
	}
	name, version := fields.TextAt(template, "chart"), cmp.Or(fields.TextAt(template, "version"), "*")
	sameVersion := version == cmp.Or(fields.TextAt(held, "version"), "*") || version == fields.TextAt(source.Object, "status", "artifact", "revision")
	sameOrigin := fields.TextAt(template, "sourceRef", "name") == fields.TextAt(held, "sourceRef", "name") &&
		len(fields.Compare(fields.At(template, "valuesFiles"), fields.At(held, "valuesFiles"))) == 0
	if name == fields.TextAt(held, "chart") && sameVersion && sameOrigin {
		return ""
	}
	return fmt.Sprintf("chart %s %s from %s", name, version, fields.TextAt(template, "sourceRef", "name"))
}

// Edited compares what is deployed with what Flux would apply for an edited HelmRelease or Kustomization. chart is the
// path of a local chart, or empty.
func (c Comparer) Edited(ctx context.Context, edited *unstructured.Unstructured, chart string, asker access.Asker) (change.Diff, error) {
	edited = withoutStatus(edited)
	j := &job{conn: c.Clusters.Home()}
	wanted, err := j.decode(edited)
	if err != nil {
		return change.Diff{}, change.InputError{Err: err}
	}
	if j, err = c.start(wanted, asker); err != nil {
		return change.Diff{}, err
	}
	live, err := j.adopt(ctx, edited)
	if err != nil {
		return j.finish(change.Diff{}, err)
	}
	if wanted, err = j.decode(edited); err != nil {
		return j.finish(change.Diff{}, change.InputError{Err: err})
	}
	j.redactor, _ = j.finder().ForEdited(ctx, live, edited) // after an error it hides more
	diff, err := j.edited(ctx, edited, wanted.Source, chart)
	if diff.To = "edited"; live == nil {
		diff.Notes = append(diff.Notes, fmt.Sprintf("There is no %s in the cluster. If it is in another namespace, give that with -n.", wanted.Ref))
	}
	return j.finish(diff, err)
}

// adopt gives an edited object what its live form has and a file lacks: the status, and its Kustomization's variables.
func (j *job) adopt(ctx context.Context, edited *unstructured.Unstructured) (*snapshot.Object, error) {
	current, err := flux.Fetch(ctx, j.conn, j.release.Ref)
	if errors.Is(err, snapshot.ErrNotFound) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	if j.release, err = j.decode(current); err != nil {
		return nil, err
	}
	if owner := j.release.Owner; owner.Kind == snapshot.Kustomization && hasVariables(edited.Object["spec"]) {
		j.redactor, _ = j.finder().For(ctx, j.release) // for the errors below
		kustomization, err := flux.Fetch(ctx, j.conn, owner)
		if err == nil {
			err = j.renderer().Substitute(ctx, kustomization, edited)
		}
		if err != nil {
			return nil, fmt.Errorf("filling in the variables of %s: %w", owner, err)
		}
	}
	edited.Object["status"] = current.Object["status"]
	return j.release, nil
}

func hasVariables(spec any) bool { return strings.Contains(fmt.Sprint(spec), "${") }

func (j *job) edited(ctx context.Context, edited *unstructured.Unstructured, from snapshot.Ref, chart string) (change.Diff, error) {
	if chart != "" && j.release.Kind == snapshot.HelmRelease {
		local := render.LocalChart(chart)
		if _, err := local(); err != nil {
			return change.Diff{}, change.InputError{Err: fmt.Errorf("--chart %s: %w", chart, err)}
		}
		return j.rendered(ctx, edited, local)
	}
	source, err := j.source(ctx, from)
	if errors.Is(err, snapshot.ErrNotFound) && j.release.Kind == snapshot.HelmRelease {
		return change.Diff{}, change.InputError{Err: fmt.Errorf("the cluster holds no chart for %s (%w). Check its namespace, or give the chart with --chart", j.release.Ref, err)}
	}
	if err != nil {
		return change.Diff{}, err
	}
	if wanted := otherChart(edited, source); wanted != "" {
		return change.Diff{}, change.InputError{Err: fmt.Errorf("the cluster does not hold %s. Fetch it with helm pull, and give it with --chart", wanted)}
	}
	return j.fromSource(ctx, edited, source)
}
