// Package snapshot holds plain facts about a cluster. It does no I/O, so decisions can be tested with literals.
package snapshot

import "cmp"

// Kind is the kind of a thing that Towline reports on.
type Kind string

// The kinds that Towline watches.
const (
	HelmRelease      Kind = "HelmRelease"
	Kustomization    Kind = "Kustomization"
	GitRepository    Kind = "GitRepository"
	OCIRepository    Kind = "OCIRepository"
	HelmRepository   Kind = "HelmRepository"
	HelmChart        Kind = "HelmChart"
	Bucket           Kind = "Bucket"
	ExternalArtifact Kind = "ExternalArtifact"
	Deployment       Kind = "Deployment"
	StatefulSet      Kind = "StatefulSet"
	DaemonSet        Kind = "DaemonSet"

	// PlainHelm is a release made by the helm command. It has no object, only records in its storage namespace.
	PlainHelm Kind = "Helm"
	// WholeCluster is the subject of an incident that is about no single object.
	WholeCluster Kind = "KubernetesCluster"
)

// IsSource reports whether the kind is one of Flux's sources.
func (k Kind) IsSource() bool {
	switch k {
	case GitRepository, OCIRepository, HelmRepository, HelmChart, Bucket, ExternalArtifact:
		return true
	default:
		return false
	}
}

// IsFlux reports whether objects of the kind belong to Flux.
func (k Kind) IsFlux() bool { return k == HelmRelease || k == Kustomization || k.IsSource() }

// IsRelease reports whether the kind deploys other objects.
func (k Kind) IsRelease() bool { return k == HelmRelease || k == Kustomization || k == PlainHelm }

// IsWorkload reports whether the kind runs pods.
func (k Kind) IsWorkload() bool { return k == Deployment || k == StatefulSet || k == DaemonSet }

// Ref names one object in one cluster.
type Ref struct {
	Cluster   string `json:"cluster,omitempty"`
	Kind      Kind   `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
}

// IsZero reports whether the reference names nothing.
func (r Ref) IsZero() bool { return r.Name == "" }

// Path is "namespace/name", or the name alone where there is no namespace.
func (r Ref) Path() string {
	if r.Namespace == "" {
		return r.Name
	}
	return r.Namespace + "/" + r.Name
}

// String is the form for sentences, such as "HelmRelease db/postgres".
func (r Ref) String() string {
	switch r.Kind {
	case PlainHelm:
		return "Helm release " + r.Path()
	case WholeCluster:
		return "cluster " + r.Cluster
	default:
		return string(r.Kind) + " " + r.Path()
	}
}

// Target is the form that commands take, such as "HelmRelease/db/postgres".
func (r Ref) Target() string { return string(r.Kind) + "/" + r.Path() }

// Key is unique across clusters.
func (r Ref) Key() string { return r.Cluster + "/" + r.Target() }

// CompareRefs orders references by cluster, namespace, name and kind.
func CompareRefs(a, b Ref) int {
	return cmp.Or(cmp.Compare(a.Cluster, b.Cluster), cmp.Compare(a.Namespace, b.Namespace),
		cmp.Compare(a.Name, b.Name), cmp.Compare(a.Kind, b.Kind))
}
