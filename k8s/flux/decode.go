package flux

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"time"
	"unique"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"towline/internal/snapshot"
)

// The wire types below name only the fields that decisions read. Unlike Flux's own types they fit every served
// version, and they skip values and inventories instead of allocating them.

type wireObject[Spec, Status any] struct {
	APIVersion string            `json:"apiVersion"`
	Metadata   metav1.ObjectMeta `json:"metadata"`
	Spec       Spec              `json:"spec"`
	Status     Status            `json:"status"`
}

type wireRef struct {
	Kind      snapshot.Kind `json:"kind"`
	Namespace string        `json:"namespace"`
	Name      string        `json:"name"`
}

// from resolves a reference that the object holds.
func (r wireRef) from(holder snapshot.Ref) snapshot.Ref {
	if r.Name == "" {
		return snapshot.Ref{}
	}
	return snapshot.Ref{
		Cluster: holder.Cluster, Kind: shared(cmp.Or(r.Kind, holder.Kind)),
		Namespace: shared(cmp.Or(r.Namespace, holder.Namespace)), Name: r.Name,
	}
}

type wireSpec struct {
	Suspend    bool            `json:"suspend"`
	Interval   metav1.Duration `json:"interval"`
	Timeout    metav1.Duration `json:"timeout"`
	SourceRef  wireRef         `json:"sourceRef"`
	DependsOn  []wireRef       `json:"dependsOn"`
	KubeConfig *struct{}       `json:"kubeConfig"`
}

type wireStatus struct {
	ObservedGeneration     int64              `json:"observedGeneration"`
	Conditions             []metav1.Condition `json:"conditions"`
	LastHandledReconcileAt string             `json:"lastHandledReconcileAt"`
	LastHandledResetAt     string             `json:"lastHandledResetAt"`
	LastHandledForceAt     string             `json:"lastHandledForceAt"`
}

// Decode turns the JSON of a Flux object or a workload into a snapshot.
func Decode(cluster string, raw []byte) (*snapshot.Object, error) {
	var header metav1.TypeMeta
	if err := json.Unmarshal(raw, &header); err != nil {
		return nil, err
	}
	return DecodeKind(cluster, snapshot.Kind(header.Kind), raw)
}

// DecodeKind is Decode for an object whose kind is known. Items of a built-in list do not state theirs.
func DecodeKind(cluster string, kind snapshot.Kind, raw []byte) (*snapshot.Object, error) {
	object := &snapshot.Object{Ref: snapshot.Ref{Cluster: cluster, Kind: kind}}
	var err error
	switch {
	case kind == snapshot.HelmRelease:
		err = decodeHelmRelease(object, raw)
	case kind == snapshot.Kustomization:
		err = decodeKustomization(object, raw)
	case kind.IsSource():
		err = decodeSource(object, raw)
	case kind.IsWorkload():
		err = decodeWorkload(object, raw)
	default:
		return nil, fmt.Errorf("%q is not a kind of Flux object or workload", kind)
	}
	if err != nil {
		return nil, fmt.Errorf("reading a %s: %w", kind, err)
	}
	return object, nil
}

func fillMetadata(object *snapshot.Object, apiVersion string, metadata *metav1.ObjectMeta) {
	object.Namespace, object.Name = shared(metadata.Namespace), metadata.Name
	object.APIVersion = shared(apiVersion)
	object.UID, object.Generation = string(metadata.UID), metadata.Generation
	if object.Deleting = metadata.DeletionTimestamp != nil; object.Deleting {
		object.Finalizers = metadata.Finalizers
	}
	object.Labels = kept(metadata.Labels, func(string) bool { return true })
	object.Annotations = kept(metadata.Annotations, func(key string) bool {
		return strings.HasPrefix(key, snapshot.AnnotationPrefix) || strings.HasPrefix(key, "reconcile.fluxcd.io/")
	})
	object.Owner = owner(object.Ref, metadata)
}

func owner(of snapshot.Ref, metadata *metav1.ObjectMeta) snapshot.Ref {
	labels, annotations := metadata.Labels, metadata.Annotations
	for _, candidate := range []wireRef{
		{snapshot.HelmRelease, labels["helm.toolkit.fluxcd.io/namespace"], labels["helm.toolkit.fluxcd.io/name"]},
		{snapshot.Kustomization, labels["kustomize.toolkit.fluxcd.io/namespace"], labels["kustomize.toolkit.fluxcd.io/name"]},
		{snapshot.PlainHelm, annotations["meta.helm.sh/release-namespace"], annotations["meta.helm.sh/release-name"]},
	} {
		if candidate.Name != "" {
			return candidate.from(of)
		}
	}
	return snapshot.Ref{}
}

func fillFlux(object *snapshot.Object, spec *wireSpec, status *wireStatus, defaultTimeout time.Duration) {
	object.Suspended, object.Remote = spec.Suspend, spec.KubeConfig != nil
	object.Interval, object.Timeout = spec.Interval.Duration, cmp.Or(spec.Timeout.Duration, defaultTimeout)
	object.Source = spec.SourceRef.from(object.Ref)
	for _, dependency := range spec.DependsOn {
		object.DependsOn = append(object.DependsOn, dependency.from(object.Ref))
	}
	object.ObservedGeneration = status.ObservedGeneration
	object.Handled = snapshot.Handled{
		Reconcile: status.LastHandledReconcileAt, Reset: status.LastHandledResetAt, Force: status.LastHandledForceAt,
	}
	object.Conditions = make([]snapshot.Condition, len(status.Conditions))
	for i, c := range status.Conditions {
		object.Conditions[i] = snapshot.Condition{
			Type: shared(c.Type), Status: shared(string(c.Status)), Reason: shared(c.Reason), Message: c.Message,
			ObservedGeneration: c.ObservedGeneration, Since: c.LastTransitionTime.Time,
		}
		// Ready repeats another condition's message, which can be 32 KiB.
		if i > 0 && object.Conditions[i-1].Message == c.Message {
			object.Conditions[i].Message = object.Conditions[i-1].Message
		}
	}
}

func kept(entries map[string]string, keep func(key string) bool) map[string]string {
	var chosen map[string]string
	for key, value := range entries {
		if keep(key) {
			if chosen == nil {
				chosen = map[string]string{}
			}
			chosen[shared(key)] = shared(value)
		}
	}
	return chosen
}

// shared returns one copy of a string that thousands of objects repeat.
func shared[S ~string](text S) S { return S(unique.Make(string(text)).Value()) }
