package flux

import (
	"bytes"
	"cmp"
	"encoding/json"
	"net/url"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"towline/internal/snapshot"
)

func decodeKustomization(object *snapshot.Object, raw []byte) error {
	type spec struct {
		wireSpec
		RetryInterval metav1.Duration `json:"retryInterval"`
		Wait          bool            `json:"wait"`
		HealthChecks  []struct{}      `json:"healthChecks"`
	}
	type status struct {
		wireStatus
		LastAppliedRevision       string `json:"lastAppliedRevision"`
		LastAttemptedRevision     string `json:"lastAttemptedRevision"`
		LastAppliedOriginRevision string `json:"lastAppliedOriginRevision"`
		History                   []struct {
			Digest                 string          `json:"digest"`
			FirstReconciled        metav1.Time     `json:"firstReconciled"`
			LastReconciled         metav1.Time     `json:"lastReconciled"`
			LastReconciledDuration metav1.Duration `json:"lastReconciledDuration"`
			LastReconciledStatus   string          `json:"lastReconciledStatus"`
			TotalReconciliations   int64           `json:"totalReconciliations"`
			Metadata               struct {
				Revision string `json:"revision"`
			} `json:"metadata"`
		} `json:"history"`
	}
	var wire wireObject[spec, status]
	if err := json.Unmarshal(raw, &wire); err != nil {
		return err
	}
	fillMetadata(object, wire.APIVersion, &wire.Metadata)
	fillFlux(object, &wire.Spec.wireSpec, &wire.Status.wireStatus, wire.Spec.Interval.Duration-30*time.Second)
	object.Timeout = max(object.Timeout, 30*time.Second)
	object.Kustomize = &snapshot.KustomizeState{
		AppliedRevision:   shared(wire.Status.LastAppliedRevision),
		AttemptedRevision: shared(wire.Status.LastAttemptedRevision),
		OriginRevision:    shared(wire.Status.LastAppliedOriginRevision),
		RetryInterval:     cmp.Or(wire.Spec.RetryInterval.Duration, object.Interval),
		Waits:             wire.Spec.Wait || len(wire.Spec.HealthChecks) > 0,
	}
	for _, pass := range wire.Status.History {
		object.Kustomize.History = append(object.Kustomize.History, snapshot.KustomizePass{
			Digest: pass.Digest, Status: shared(pass.LastReconciledStatus), Revision: shared(pass.Metadata.Revision),
			First: pass.FirstReconciled.Time, Last: pass.LastReconciled.Time,
			Duration: pass.LastReconciledDuration.Duration, Total: pass.TotalReconciliations,
		})
	}
	return nil
}

func decodeSource(object *snapshot.Object, raw []byte) error {
	type spec struct {
		wireSpec
		URL      string `json:"url"`
		Endpoint string `json:"endpoint"`
		Type     string `json:"type"`
	}
	type status struct {
		wireStatus
		Artifact struct {
			Revision string `json:"revision"`
			Metadata struct {
				Origin string `json:"org.opencontainers.image.revision"`
			} `json:"metadata"`
		} `json:"artifact"`
	}
	var wire wireObject[spec, status]
	if err := json.Unmarshal(raw, &wire); err != nil {
		return err
	}
	fillMetadata(object, wire.APIVersion, &wire.Metadata)
	fillFlux(object, &wire.Spec.wireSpec, &wire.Status.wireStatus, time.Minute)
	address := wire.Spec.URL
	if wire.Spec.Endpoint != "" {
		address = "bucket://" + wire.Spec.Endpoint
	}
	object.Artifact = &snapshot.SourceState{
		URL:      withoutCredentials(address),
		Static:   object.Kind == snapshot.HelmRepository && wire.Spec.Type == "oci",
		Revision: shared(wire.Status.Artifact.Revision), OriginRevision: wire.Status.Artifact.Metadata.Origin,
	}
	return nil
}

func withoutCredentials(address string) string {
	parsed, err := url.Parse(address)
	if err != nil {
		return ""
	}
	parsed.User, parsed.RawQuery, parsed.Fragment = nil, "", ""
	return parsed.String()
}

func decodeWorkload(object *snapshot.Object, raw []byte) error {
	type spec struct {
		Replicas *int32 `json:"replicas"`
	}
	type status struct {
		ObservedGeneration     int64 `json:"observedGeneration"`
		AvailableReplicas      int32 `json:"availableReplicas"`
		UnavailableReplicas    int32 `json:"unavailableReplicas"`
		UpdatedReplicas        int32 `json:"updatedReplicas"`
		DesiredNumberScheduled int32 `json:"desiredNumberScheduled"`
		NumberAvailable        int32 `json:"numberAvailable"`
		UpdatedNumberScheduled int32 `json:"updatedNumberScheduled"`
	}
	var wire wireObject[spec, status]
	if err := json.Unmarshal(raw, &wire); err != nil {
		return err
	}
	fillMetadata(object, "apps/v1", &wire.Metadata)
	object.ObservedGeneration = wire.Status.ObservedGeneration
	state := snapshot.WorkloadState{Desired: 1, Available: wire.Status.AvailableReplicas, Updated: wire.Status.UpdatedReplicas}
	if wire.Spec.Replicas != nil {
		state.Desired = *wire.Spec.Replicas
	}
	if object.Kind == snapshot.DaemonSet {
		state = snapshot.WorkloadState{
			Desired: wire.Status.DesiredNumberScheduled, Available: wire.Status.NumberAvailable, Updated: wire.Status.UpdatedNumberScheduled,
		}
	}
	state.Unavailable = max(wire.Status.UnavailableReplicas, state.Desired-state.Available)
	state.Manager = shared(templateManager(wire.Metadata.ManagedFields))
	object.Workload = &state
	return nil
}

// templateManager is the manager that owns most of the pod template: "kubectl set image" owns a little of it too.
func templateManager(entries []metav1.ManagedFieldsEntry) string {
	manager, most := "", 0
	for _, entry := range entries {
		if entry.FieldsV1 == nil {
			continue
		}
		if fields := entry.FieldsV1.GetRawBytes(); len(fields) > most && bytes.Contains(fields, []byte(`"f:template"`)) {
			manager, most = entry.Manager, len(fields)
		}
	}
	return manager
}
