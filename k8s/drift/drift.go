// Package drift compares what was deployed with what is in the cluster. It only reads.
package drift

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"towline/internal/fields"
	"towline/internal/message"
	"towline/internal/redact"
	"towline/internal/snapshot"
	"towline/k8s/access"
	"towline/k8s/cluster"
	"towline/k8s/secrets"
)

// Checker compares the releases of one cluster. It keeps the schemas that it has loaded, so make one for each run. It
// is safe for concurrent use.
type Checker struct {
	Conn *cluster.Connection
	// SecretsOff keeps it from asking for any Secret.
	SecretsOff bool
	// May says whether whoever will read the result may get an object. It is asked about those outside the release's
	// namespace, and those that are not the release's own. Nil allows all.
	May func(ctx context.Context, question access.Question) bool

	schemas schemas
}

// ErrRemote means that spec.kubeConfig sends the release to another cluster.
var ErrRemote = errors.New("it deploys to another cluster (spec.kubeConfig)")

// Check compares one release. An error means that none of it could be compared.
func (c *Checker) Check(ctx context.Context, release *snapshot.Object) (snapshot.Drift, error) {
	switch {
	case release.Remote:
		return snapshot.Drift{}, ErrRemote
	case release.Kind == snapshot.Kustomization:
		return c.kustomization(ctx, release)
	case c.SecretsOff:
		return snapshot.Drift{}, secrets.ErrOff
	default:
		return c.helm(ctx, release)
	}
}

func (c *Checker) redactor(ctx context.Context, release *snapshot.Object) *redact.Redactor {
	redactor, _ := secrets.Finder{Conn: c.Conn, Off: c.SecretsOff}.For(ctx, release) // after an error it hides more
	return redactor
}

var (
	errWithheld  = errors.New("you may not get it")
	errForbidden = errors.New("reading it is forbidden")
	errUnserved  = errors.New("the cluster does not serve its kind")
)

// fetch reads the live form of an object, which is nil if it is missing. It gives the object its namespace.
func (c *Checker) fetch(ctx context.Context, release *snapshot.Object, object *unstructured.Unstructured, namespace string) (*unstructured.Unstructured, error) {
	kind := object.GroupVersionKind()
	mapping, err := c.Conn.Mapper.RESTMapping(kind.GroupKind(), kind.Version)
	if meta.IsNoMatchError(err) {
		return nil, errUnserved
	}
	if err != nil {
		return nil, err
	}
	if mapping.Scope.Name() == meta.RESTScopeNameRoot {
		object.SetNamespace("")
	} else if object.GetNamespace() == "" {
		object.SetNamespace(namespace)
	}
	question := access.Question{Cluster: c.Conn.Name, Verb: "get", Group: kind.Group, Resource: mapping.Resource.Resource,
		Namespace: object.GetNamespace(), Name: object.GetName()}
	switch {
	case object.GetNamespace() != release.Namespace && !c.may(ctx, question):
		return nil, errWithheld
	case c.SecretsOff && kind.Group == "" && kind.Kind == "Secret":
		return nil, secrets.ErrOff
	}
	live, err := c.Conn.Dynamic.Resource(mapping.Resource).Namespace(object.GetNamespace()).Get(ctx, object.GetName(), metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err):
		return nil, nil
	case apierrors.IsForbidden(err):
		return nil, errForbidden
	case err != nil:
		return nil, err
	case !belongs(live, release) && !c.may(ctx, question):
		return nil, errWithheld
	default:
		return live, nil
	}
}

func (c *Checker) may(ctx context.Context, question access.Question) bool {
	return c.May == nil || c.May(ctx, question)
}

func belongs(live *unstructured.Unstructured, release *snapshot.Object) bool {
	if release.Helm != nil {
		return live.GetAnnotations()["meta.helm.sh/release-name"] == release.Helm.ReleaseName
	}
	labels := live.GetLabels()
	return labels[kustomizeGroup+"/name"] == release.Name && labels[kustomizeGroup+"/namespace"] == release.Namespace
}

// settable keeps the parts of an object that an apply sets, in the form that the API server stores them.
func settable(object *unstructured.Unstructured) snapshot.Values {
	kept := maps.Clone(object.Object)
	delete(kept, "status")
	metadata := snapshot.Values{}
	for _, key := range []string{"name", "namespace", "labels", "annotations"} {
		if part := fields.At(object.Object, "metadata", key); part != nil {
			metadata[key] = part
		}
	}
	kept["metadata"] = metadata
	if object.GetAPIVersion() != "v1" || object.GetKind() != "Secret" {
		return kept
	}
	data := snapshot.Values{}
	encoded, _ := kept["data"].(map[string]any)
	for key, entry := range encoded {
		text, _ := entry.(string)
		data[key] = strings.Join(strings.Fields(text), "")
	}
	plain, _ := kept["stringData"].(map[string]any)
	for key, entry := range plain {
		if entry != nil {
			data[key] = base64.StdEncoding.EncodeToString([]byte(redact.Scalar(entry)))
		}
	}
	delete(kept, "stringData")
	kept["data"] = data
	return kept
}

// gaps holds the kinds of the objects that could not be compared, by the reason.
type gaps map[string][]string

func (g gaps) add(object *unstructured.Unstructured, err error) {
	g[err.Error()] = append(g[err.Error()], object.GetKind())
}

// lines names kinds and no objects, since the reader may not be allowed to know of them.
func (g gaps) lines(redactor *redact.Redactor) []string {
	var lines []string
	for _, reason := range slices.Sorted(maps.Keys(g)) {
		kinds := slices.Compact(slices.Sorted(slices.Values(g[reason])))
		lines = append(lines, fmt.Sprintf("%s (%s): %s", message.Count(len(g[reason]), "object"), message.List(kinds, 4), redactor.Text(reason)))
	}
	return lines
}

func named(object *unstructured.Unstructured, state snapshot.DriftState, redactor *redact.Redactor) snapshot.DriftedObject {
	return snapshot.DriftedObject{Kind: object.GetKind(), Namespace: redactor.Name(object.GetNamespace()),
		Name: redactor.Name(object.GetName()), State: state}
}
