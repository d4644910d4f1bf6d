// Package stored converts between plain facts and their form in k8s/api, which is public and so imports nothing
// internal.
package stored

import (
	"towline/internal/snapshot"
	"towline/k8s/api"
)

// FromRef gives the stored form of a reference.
func FromRef(ref snapshot.Ref) api.ObjectRef {
	return api.ObjectRef{Cluster: ref.Cluster, Kind: string(ref.Kind), Namespace: ref.Namespace, Name: ref.Name}
}

// Ref gives the plain form of a stored reference.
func Ref(ref api.ObjectRef) snapshot.Ref {
	return snapshot.Ref{Cluster: ref.Cluster, Kind: snapshot.Kind(ref.Kind), Namespace: ref.Namespace, Name: ref.Name}
}
