// Package fluxfake is a scripted stand-in for helm-controller and source-controller. It makes realistic releases in the
// lab and moves them on when told, with the conditions of the real controllers in their real order. Nothing happens
// by itself. Different releases may be moved concurrently.
package fluxfake

import (
	"time"

	fluxmeta "github.com/fluxcd/pkg/apis/meta"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/utils/clock"

	"towline/test/lab"
)

// SourceName names the HelmRepository from which releases take their chart, in their own namespace.
const SourceName = "charts"

// Flux writes what Flux's controllers would.
type Flux struct {
	t      lab.T
	writer *lab.Writer
	clock  clock.PassiveClock
}

// New returns a stand-in that takes its timestamps from the clock. Namespaces must exist.
func New(t lab.T, server *lab.Server, clock clock.PassiveClock) *Flux {
	return &Flux{t: t, writer: server.Writer(t), clock: clock}
}

// Drain returns what was written since the last call.
func (f *Flux) Drain() []lab.Write { return f.writer.Drain() }

// Source is a HelmRepository.
type Source struct {
	flux   *Flux
	object sourcev1.HelmRepository
}

// Source makes a namespace's HelmRepository, ready.
func (f *Flux) Source(namespace string) *Source {
	s := &Source{flux: f, object: sourcev1.HelmRepository{
		TypeMeta:   metav1.TypeMeta{APIVersion: sourcev1.GroupVersion.String(), Kind: sourcev1.HelmRepositoryKind},
		ObjectMeta: newMeta(namespace, SourceName, f.clock.Now()),
		Spec:       sourcev1.HelmRepositorySpec{URL: "https://charts.example.com", Interval: metav1.Duration{Duration: 10 * time.Minute}},
		Status:     sourcev1.HelmRepositoryStatus{ObservedGeneration: 1},
	}}
	s.Recover()
	return s
}

// Fail makes the source fail to fetch, and go on retrying.
func (s *Source) Fail(message string) {
	s.set(fluxmeta.ReconcilingCondition, metav1.ConditionTrue, fluxmeta.ProgressingWithRetryReason, "building artifact")
	s.set(fluxmeta.ReadyCondition, metav1.ConditionFalse, fluxmeta.FailedReason, message)
	s.set(sourcev1.FetchFailedCondition, metav1.ConditionTrue, fluxmeta.FailedReason, message)
	s.flux.put(&s.object)
}

// Recover makes the source ready.
func (s *Source) Recover() {
	s.object.Status.Conditions = nil
	s.set(fluxmeta.ReadyCondition, metav1.ConditionTrue, fluxmeta.SucceededReason, "stored artifact: revision '"+digestOf(nil)+"'")
	s.flux.put(&s.object)
}

func (s *Source) set(kind string, status metav1.ConditionStatus, reason, message string) {
	setCondition(&s.object.Status.Conditions, s.flux.clock.Now(),
		metav1.Condition{Type: kind, Status: status, Reason: reason, Message: message, ObservedGeneration: 1})
}

// setCondition follows Flux, where a new reason or message also moves the time, and where Reconciling and Stalled
// exclude each other.
func setCondition(conditions *[]metav1.Condition, now time.Time, condition metav1.Condition) {
	old := meta.FindStatusCondition(*conditions, condition.Type)
	if old != nil && (old.Reason != condition.Reason || old.Message != condition.Message) {
		meta.RemoveStatusCondition(conditions, condition.Type)
	}
	switch condition.Type {
	case fluxmeta.ReconcilingCondition:
		meta.RemoveStatusCondition(conditions, fluxmeta.StalledCondition)
	case fluxmeta.StalledCondition:
		meta.RemoveStatusCondition(conditions, fluxmeta.ReconcilingCondition)
	}
	condition.LastTransitionTime = metav1.NewTime(now)
	meta.SetStatusCondition(conditions, condition)
}

func newMeta(namespace, name string, created time.Time) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: namespace, Name: name, UID: uuid.NewUUID(), Generation: 1, CreationTimestamp: metav1.NewTime(created)}
}

func (f *Flux) put(object runtime.Object) { f.writer.Put(f.untyped(object)) }

func (f *Flux) untyped(object runtime.Object) *unstructured.Unstructured {
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
	lab.Must(f.t, err)
	return &unstructured.Unstructured{Object: fields}
}
