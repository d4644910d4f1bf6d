// Package flux reads Flux's objects, and asks Flux to act on them.
package flux

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"towline/internal/snapshot"
	"towline/k8s/cluster"
)

// API says where the API server serves a kind.
type API struct {
	Kind            snapshot.Kind
	Group, Resource string
	// Versions are those that Flux 2.3 and later serve, newest first.
	Versions []string
}

const sourceGroup = "source.toolkit.fluxcd.io"

// APIs lists Flux's kinds and the workload kinds.
func APIs() []API {
	v1, v1OrBeta := []string{"v1"}, []string{"v1", "v1beta2"}
	return []API{
		{snapshot.HelmRelease, "helm.toolkit.fluxcd.io", "helmreleases", []string{"v2"}},
		{snapshot.Kustomization, "kustomize.toolkit.fluxcd.io", "kustomizations", v1},
		{snapshot.GitRepository, sourceGroup, "gitrepositories", v1},
		{snapshot.OCIRepository, sourceGroup, "ocirepositories", v1OrBeta},
		{snapshot.HelmRepository, sourceGroup, "helmrepositories", v1},
		{snapshot.HelmChart, sourceGroup, "helmcharts", v1},
		{snapshot.Bucket, sourceGroup, "buckets", v1OrBeta},
		{snapshot.ExternalArtifact, sourceGroup, "externalartifacts", v1},
		{snapshot.Deployment, "apps", "deployments", v1},
		{snapshot.StatefulSet, "apps", "statefulsets", v1},
		{snapshot.DaemonSet, "apps", "daemonsets", v1},
	}
}

// APIOf returns the API of a Flux kind or a workload kind.
func APIOf(kind snapshot.Kind) (API, bool) {
	for _, api := range APIs() {
		if api.Kind == kind {
			return api, true
		}
	}
	return API{}, false
}

// Resource returns the version of a kind that the cluster serves. A kind whose CRD is missing is snapshot.ErrNotFound.
func Resource(conn *cluster.Connection, kind snapshot.Kind) (schema.GroupVersionResource, error) {
	api, known := APIOf(kind)
	if !known {
		return schema.GroupVersionResource{}, fmt.Errorf("%s is not a kind of Flux object or workload", kind)
	}
	if len(api.Versions) == 1 {
		return schema.GroupVersionResource{Group: api.Group, Version: api.Versions[0], Resource: api.Resource}, nil
	}
	mapping, err := conn.Mapper.RESTMapping(schema.GroupKind{Group: api.Group, Kind: string(kind)})
	if meta.IsNoMatchError(err) {
		return schema.GroupVersionResource{}, fmt.Errorf("cluster %s has no %s CRD: %w", conn.Name, kind, snapshot.ErrNotFound)
	}
	if err != nil {
		return schema.GroupVersionResource{}, err
	}
	return mapping.Resource, nil
}

// Fetch reads a whole Flux object or workload. A missing one is snapshot.ErrNotFound.
func Fetch(ctx context.Context, conn *cluster.Connection, ref snapshot.Ref) (*unstructured.Unstructured, error) {
	resource, err := Resource(conn, ref.Kind)
	if err != nil {
		return nil, err
	}
	object, err := conn.Dynamic.Resource(resource).Namespace(ref.Namespace).Get(ctx, ref.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, fmt.Errorf("%s: %w", ref, snapshot.ErrNotFound)
	}
	return object, err
}
