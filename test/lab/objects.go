package lab

import (
	"errors"
	"io"
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// FieldManager is the name under which Apply and Client write.
const FieldManager = "lab"

var notInName = regexp.MustCompile(`[^a-z0-9]+`)

// Namespace makes a new namespace, named after the test. It stays until the server closes.
func (s *Server) Namespace(t T) string {
	t.Helper()
	name := notInName.ReplaceAllString(strings.ToLower(strings.TrimPrefix(t.Name(), "Test")), "-")
	prefix := strings.TrimLeft(name[:min(len(name), 20)]+"-x", "-")
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: prefix}}
	Must(t, s.Client.Create(t.Context(), namespace))
	return namespace.Name
}

// EnsureNamespace makes the namespace of that name, unless it exists.
func (s *Server) EnsureNamespace(t T, name string) {
	t.Helper()
	Must(t, client.IgnoreAlreadyExists(s.Client.Create(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}})))
}

// Apply applies YAML documents on the server side, each with its status if it has one, and returns the results.
// Namespaced objects that name no namespace go into the given one.
func (s *Server) Apply(t T, namespace, documents string) []*unstructured.Unstructured {
	t.Helper()
	return s.ApplyAs(t, FieldManager, namespace, documents)
}

// ApplyAs is Apply under another field manager's name.
func (s *Server) ApplyAs(t T, manager, namespace, documents string) []*unstructured.Unstructured {
	t.Helper()
	objects := Parse(t, documents)
	for i, object := range objects {
		namespaced, err := s.Client.IsObjectNamespaced(object)
		Must(t, err)
		if namespaced && object.GetNamespace() == "" {
			object.SetNamespace(namespace)
		}
		objects[i] = s.apply(t, manager, object)
	}
	return objects
}

func (s *Server) apply(t T, manager string, object *unstructured.Unstructured) *unstructured.Unstructured {
	t.Helper()
	kind := object.GroupVersionKind()
	mapping, err := s.Mapper.RESTMapping(kind.GroupKind(), kind.Version)
	Must(t, err)
	resource := s.Dynamic.Resource(mapping.Resource).Namespace(object.GetNamespace())
	options := metav1.ApplyOptions{FieldManager: manager, Force: true}
	applied, err := resource.Apply(t.Context(), object.GetName(), object, options)
	if _, hasStatus := object.Object["status"]; hasStatus && err == nil {
		applied, err = resource.ApplyStatus(t.Context(), object.GetName(), object, options)
	}
	if err != nil {
		t.Fatalf("applying %s %s: %v", kind.Kind, object.GetName(), err)
	}
	return applied
}

// Parse reads YAML or JSON documents, and skips empty ones.
func Parse(t T, documents string) []*unstructured.Unstructured {
	t.Helper()
	var objects []*unstructured.Unstructured
	decoder := yaml.NewYAMLToJSONDecoder(strings.NewReader(documents))
	for {
		var object *unstructured.Unstructured
		err := decoder.Decode(&object)
		if errors.Is(err, io.EOF) {
			return objects
		}
		Must(t, err)
		if object != nil {
			objects = append(objects, object)
		}
	}
}
