package compare

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"towline/bot/change"
	"towline/internal/fields"
	"towline/internal/message"
	"towline/internal/snapshot"
	"towline/k8s/access"
	"towline/k8s/render"
)

var longDigest = regexp.MustCompile(`sha\d+:([0-9a-f]{7})[0-9a-f]+`)

func shortRevision(revision string) string {
	return cmp.Or(longDigest.ReplaceAllString(revision, "$1"), "nothing")
}

var deedVerbs = map[string]change.Verb{"created": change.Added, "configured": change.Changed, "deleted": change.Removed}

// lastPass tells a Kustomization's latest change from its events, since Flux keeps neither the earlier artifact nor
// the earlier output.
func (j *job) lastPass(ctx context.Context) (change.Diff, error) {
	state, diff := j.release.Kustomize, change.New()
	earlier := lastGoodBefore(state)
	diff.From, diff.To = shortRevision(earlier.Revision), shortRevision(cmp.Or(state.AttemptedRevision, state.AppliedRevision))
	if earlier.Revision != "" && diff.From != diff.To {
		diff.Source = []change.Field{{Path: "revision", Change: change.Changed, Before: diff.From, After: diff.To}}
	}
	deeds, err := j.checker().Deeds(ctx, j.release)
	if err != nil {
		return diff, err
	}
	withheld := 0
	for _, deed := range deeds {
		id := change.ID{Kind: deed.Kind, Namespace: j.redactor.Name(deed.Namespace), Name: j.redactor.Name(deed.Name)}
		at := slices.IndexFunc(diff.Objects, func(o change.ObjectChange) bool { return o.ID == id })
		switch {
		case !deed.Last.After(earlier.Last) && (deed.Revision != state.AttemptedRevision || !earlier.Last.IsZero()):
		case deed.Namespace != j.release.Namespace && !j.mayGetKind(ctx, deed.Kind, deed.Namespace):
			withheld++
		case at < 0:
			diff.Objects = append(diff.Objects, change.ObjectChange{ID: id, Change: deedVerbs[deed.Action]})
		case deed.Action != "configured":
			diff.Objects[at].Change = deedVerbs[deed.Action]
		}
	}
	if withheld > 0 {
		diff.Notes = append(diff.Notes, "Not shown: "+message.Count(withheld, "change")+" to objects that you may not get.")
	}
	diff.Notes = append(diff.Notes, "This comes from Flux's events, which last about an hour and name no fields. For what differs from the source now: diff --pending")
	return diff, nil
}

// lastGoodBefore finds the last pass that succeeded with another output than the latest attempt has.
func lastGoodBefore(state *snapshot.KustomizeState) snapshot.KustomizePass {
	for _, pass := range state.History {
		failedSince := state.AttemptedRevision != state.AppliedRevision && pass.Revision == state.AppliedRevision
		if pass.Status == "ReconciliationSucceeded" && (failedSince || pass.Digest != state.History[0].Digest) {
			return pass
		}
	}
	if state.AttemptedRevision != state.AppliedRevision {
		return snapshot.KustomizePass{Revision: state.AppliedRevision}
	}
	return snapshot.KustomizePass{}
}

// mayGetKind asks about a kind whose group an event does not give.
func (j *job) mayGetKind(ctx context.Context, kind, namespace string) bool {
	question := access.Question{Cluster: j.conn.Name, Verb: "get", Group: "*", Resource: "*", Namespace: namespace}
	guess, _ := meta.UnsafeGuessKindToResource(schema.GroupVersionKind{Kind: kind})
	if resources, err := j.conn.Mapper.ResourcesFor(guess); err == nil && len(resources) > 0 {
		question.Group, question.Resource = resources[0].Group, resources[0].Resource
	}
	return j.asker.May(ctx, question)
}

const mostBuildNotes = 5

// built compares a Kustomization's built artifact with the cluster.
func (j *job) built(ctx context.Context, spec *unstructured.Unstructured, artifact render.Artifact) (change.Diff, error) {
	build, err := j.renderer().Kustomize(ctx, spec, artifact)
	if err != nil {
		return change.Diff{}, err
	}
	outlook, err := j.checker().Foresee(ctx, j.release, spec, build.Objects, build.Encrypted)
	if err != nil {
		return change.Diff{}, err
	}
	live, wanted := change.Objects{}, change.Objects{}
	for _, object := range outlook.Live {
		live.Add(object)
	}
	for _, object := range outlook.Wanted {
		wanted.Add(object)
	}
	options := change.Options{Force: fields.At(spec.Object, "spec", "force") == true, Keeps: fields.At(spec.Object, "spec", "prune") != true}
	diff := change.Live(live, wanted, j.redactor, options)
	diff.From, diff.To = "the cluster", shortRevision(artifact.Revision)
	if options.Keeps && slices.ContainsFunc(diff.Objects, func(o change.ObjectChange) bool { return o.Change == change.Removed }) {
		diff.Notes = append(diff.Notes, "prune is off, so the removed objects stay in the cluster.")
	}
	diff.Notes = append(diff.Notes, build.Notes[:min(len(build.Notes), mostBuildNotes)]...)
	if len(build.EncryptedFiles) > 0 {
		diff.Notes = append(diff.Notes, "Skipped because they are encrypted: "+message.List(build.EncryptedFiles, 10)+".")
	}
	for _, gap := range outlook.Unchecked {
		diff.Notes = append(diff.Notes, fmt.Sprintf("Not compared: %s.", gap))
	}
	return diff, nil
}
