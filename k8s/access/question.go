// Package access asks Kubernetes RBAC what a person may do.
package access

import (
	"strings"

	"towline/internal/snapshot"
)

// Question asks whether a verb is allowed. An empty Namespace or Name means all of them.
type Question struct {
	Cluster                      string
	Verb                         string
	Group, Resource, Subresource string
	Namespace, Name              string
}

type resource struct{ group, plural string }

const sourceGroup = "source.toolkit.fluxcd.io"

var resources = map[snapshot.Kind]resource{
	snapshot.HelmRelease:      {"helm.toolkit.fluxcd.io", "helmreleases"},
	snapshot.Kustomization:    {"kustomize.toolkit.fluxcd.io", "kustomizations"},
	snapshot.GitRepository:    {sourceGroup, "gitrepositories"},
	snapshot.OCIRepository:    {sourceGroup, "ocirepositories"},
	snapshot.HelmRepository:   {sourceGroup, "helmrepositories"},
	snapshot.HelmChart:        {sourceGroup, "helmcharts"},
	snapshot.Bucket:           {sourceGroup, "buckets"},
	snapshot.ExternalArtifact: {sourceGroup, "externalartifacts"},
	snapshot.Deployment:       {"apps", "deployments"},
	snapshot.StatefulSet:      {"apps", "statefulsets"},
	snapshot.DaemonSet:        {"apps", "daemonsets"},
	snapshot.PlainHelm:        {"towline.dev", "releases"},
}

// On asks about a verb on an object, or without a name on every object of its kind. A whole namespace or cluster,
// which has no kind of its own, is asked about as its HelmReleases.
func On(verb string, ref snapshot.Ref) Question {
	named, known := resources[ref.Kind]
	if !known {
		named, ref.Name = resources[snapshot.HelmRelease], ""
	}
	return Question{Cluster: ref.Cluster, Verb: verb, Group: named.group, Resource: named.plural, Namespace: ref.Namespace, Name: ref.Name}
}

// PodLogs asks about reading a pod's log, or with no name every pod's.
func PodLogs(cluster, namespace, pod string) Question {
	return Question{Cluster: cluster, Verb: "get", Resource: "pods", Subresource: "log", Namespace: namespace, Name: pod}
}

// Secrets asks about reading every Secret of a namespace.
func Secrets(cluster, namespace string) Question {
	return Question{Cluster: cluster, Verb: "get", Resource: "secrets", Namespace: namespace}
}

// RuleResource is the resource as a Role's rule spells it, such as "pods/log".
func (q Question) RuleResource() string {
	return strings.TrimSuffix(q.Resource+"/"+q.Subresource, "/")
}
