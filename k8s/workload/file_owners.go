package workload

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"towline/internal/snapshot"
	"towline/k8s/health"
)

var recordName = regexp.MustCompile(`^sh\.helm\.release\.v1\.(.+)\.v(\d+)$`)

// IsRecord reports whether an object is the Secret of a Helm record.
func IsRecord(object *unstructured.Unstructured) bool {
	return health.IsSecret(IDOf(object).GroupKind) && recordName.MatchString(object.GetName())
}

// Members gives every object of the file, whichever release it belongs to.
func (f *File) Members() []*Member {
	var members []*Member
	for _, object := range f.Objects {
		members = append(members, &Member{ID: IDOf(object), Live: object})
	}
	return members
}

// covered finds the objects that a release's expressions would judge, unless they are marked as another's.
func (f *File) covered(release *snapshot.Object, policy health.Policy) []ID {
	var ids []ID
	for _, object := range f.Objects {
		if id := IDOf(object); policy.EntryFor(id.GroupKind) >= 0 && id != IDFor(release.Ref) && (!marked(object) || marks(object, release)) {
			ids = append(ids, id)
		}
	}
	return ids
}

// marked reports whether any release has marked an object as its own.
func marked(object *unstructured.Unstructured) bool {
	labels := object.GetLabels()
	return labels["helm.toolkit.fluxcd.io/name"] != "" || labels["kustomize.toolkit.fluxcd.io/name"] != "" || object.GetAnnotations()["meta.helm.sh/release-name"] != ""
}

func (f *File) findSubjects() error {
	for _, object := range f.Objects {
		id := IDOf(object)
		if ref := id.Ref(""); ref.Kind.IsFlux() && IDFor(ref) == id {
			subject, err := Decode("", object)
			if err != nil {
				return err
			}
			f.Subjects = append(f.Subjects, subject)
		}
		if name := recordName.FindStringSubmatch(id.Name); name != nil && health.IsSecret(id.GroupKind) {
			stored := storedRecord{namespace: id.Namespace, release: name[1]}
			stored.revision.Number, _ = strconv.Atoi(name[2])
			stored.revision.Status = snapshot.RecordStatus(object.GetLabels()["status"])
			if stored.record, stored.err = openRecord(object); stored.err == nil {
				stored.revision.Status, stored.revision.Written = stored.record.Status, stored.record.Written
			}
			f.records = append(f.records, stored)
		}
	}
	slices.SortStableFunc(f.records, func(a, b storedRecord) int { return b.revision.Number - a.revision.Number })
	for _, stored := range f.records {
		f.addPlainRelease(stored)
	}
	return nil
}

func (f *File) addPlainRelease(stored storedRecord) {
	i := slices.IndexFunc(f.Subjects, func(s *snapshot.Object) bool {
		return s.Helm != nil && s.Helm.StorageNamespace == stored.namespace && s.Helm.ReleaseName == stored.release
	})
	switch {
	case i < 0:
		f.Subjects = append(f.Subjects, &snapshot.Object{
			Ref: snapshot.Ref{Kind: snapshot.PlainHelm, Namespace: stored.namespace, Name: stored.release},
			Helm: &snapshot.HelmState{
				ReleaseName: stored.release, StorageNamespace: stored.namespace, TargetNamespace: stored.namespace,
				History: []snapshot.Revision{stored.revision},
			},
		})
	case f.Subjects[i].Kind == snapshot.PlainHelm:
		f.Subjects[i].Helm.History = append(f.Subjects[i].Helm.History, stored.revision)
	}
}

// Marked also goes by names and by the chart's usual labels, since people trim what they paste. An object that
// another release has marked never counts.
func (f *File) Marked(_ context.Context, release *snapshot.Object) ([]ID, error) {
	var awaited []snapshot.Ref
	for _, condition := range release.Conditions {
		awaited = append(awaited, snapshot.Awaited("", condition.Message)...)
	}
	var ids []ID
	for _, object := range f.Objects {
		id := f.top(object)
		switch {
		case id.GroupKind == eventKind || id == IDFor(release.Ref):
		case marks(object, release), slices.Contains(awaited, id.Ref("")):
			ids = append(ids, id)
		case release.Helm != nil && id.Namespace == targetNamespace(release) && !id.Ref("").Kind.IsFlux() && f.resembles(object, id, release):
			ids = append(ids, id)
		}
	}
	return ids, nil
}

func (f *File) resembles(object *unstructured.Unstructured, top ID, release *snapshot.Object) bool {
	if owner, err := f.Get(context.Background(), top); err == nil {
		object = owner
	}
	labels, name := object.GetLabels(), release.Helm.ReleaseName
	if marked(object) {
		return false
	}
	if instance := cmp.Or(labels["app.kubernetes.io/instance"], labels["release"]); instance != "" {
		return instance == name
	}
	closer := slices.ContainsFunc(f.Subjects, func(other *snapshot.Object) bool {
		return other.Helm != nil && len(other.Helm.ReleaseName) > len(name) && strings.HasPrefix(top.Name, other.Helm.ReleaseName)
	})
	return !closer && (top.Name == name || strings.HasPrefix(top.Name, name+"-"))
}

// top names the workload that a pod or a ReplicaSet belongs to, whether or not that is in the file.
func (f *File) top(object *unstructured.Unstructured) ID {
	id := IDOf(object)
	if id.GroupKind != podKind && id.Kind != "ReplicaSet" {
		return id
	}
	kinds := slices.Concat(workloadKinds, []schema.GroupKind{jobKind})
	kind, name := controllerOf(object)
	for _, candidate := range kinds {
		if candidate.Kind == kind {
			return ID{candidate, id.Namespace, name}
		}
		for _, owner := range f.byPlace[ID{GroupKind: candidate, Namespace: id.Namespace}] {
			if belongs(object, []ID{IDOf(owner)}, selectorOf(owner)) {
				return IDOf(owner)
			}
		}
	}
	return id
}

// Strays gives evidence on the workloads and pods that none of the evidence so far covers.
func (f *File) Strays(ctx context.Context, covered []*snapshot.Evidence) []*snapshot.Evidence {
	seen := map[snapshot.Ref]bool{}
	for _, evidence := range covered {
		for _, resource := range evidence.Resources {
			seen[resource.Ref] = true
		}
		for _, pod := range evidence.Pods {
			seen[ID{podKind, pod.Namespace, pod.Name}.Ref("")] = true
		}
	}
	var strays []*snapshot.Evidence
	for _, object := range f.Objects {
		member := Member{ID: f.top(object)}
		if ref := member.Ref(""); member.runsPods() && !seen[ref] && !seen[IDOf(object).Ref("")] {
			seen[ref] = true
			// With no pods wanted the subject counts as healthy, so that only what its pods show is reported.
			g := newGathering(f, &snapshot.Object{Ref: ref, Workload: &snapshot.WorkloadState{}}, Options{Logs: true})
			g.add(member)
			g.readEvents(ctx, ref.Namespace)
			g.inspect(ctx)
			strays = append(strays, &g.Evidence)
		}
	}
	return strays
}
