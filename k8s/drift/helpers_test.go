package drift_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"sigs.k8s.io/yaml"

	"towline/internal/snapshot"
	"towline/k8s/cluster"
	"towline/k8s/drift"
	"towline/k8s/watch"
	"towline/test/lab"
)

func TestMain(m *testing.M) { lab.Main(m) }

// site is a namespace, and a checker that may read and nothing else.
type site struct {
	*lab.Server
	t         *testing.T
	namespace string
	reader    *cluster.Connection
}

// newSite grants reading of these resources, or of all.
func newSite(t *testing.T, readable ...string) *site {
	t.Parallel()
	s := &site{Server: lab.Borrow(t), t: t}
	s.namespace = s.Namespace(t)
	if len(readable) == 0 {
		readable = []string{"*.*"}
	}
	for _, resource := range readable {
		s.Grant(t, lab.User(s.namespace), "", lab.Rule(resource, "get", "list"))
	}
	s.reader = lab.Connect(t, s.Login(t, s.namespace))
	return s
}

// deploy installs or upgrades the release "app" with the real helm.
func (s *site) deploy(manifest string, flags ...string) error {
	chart := s.t.TempDir()
	lab.Must(s.t, os.Mkdir(filepath.Join(chart, "templates"), 0o700))
	lab.Must(s.t, os.WriteFile(filepath.Join(chart, "Chart.yaml"), []byte("{apiVersion: v2, name: app, version: 1.0.0}"), 0o600))
	lab.Must(s.t, os.WriteFile(filepath.Join(chart, "templates", "all.yaml"), []byte(manifest), 0o600))
	output, err := s.Helm(s.t, "", append([]string{"upgrade", "--install", "app", chart, "-n", s.namespace}, flags...)...)
	if err != nil {
		return fmt.Errorf("%w: %s", err, output)
	}
	return nil
}

func (s *site) resource(object *unstructured.Unstructured) dynamic.ResourceInterface {
	mapping, err := s.Mapper.RESTMapping(object.GroupVersionKind().GroupKind())
	lab.Must(s.t, err)
	return s.Dynamic.Resource(mapping.Resource).Namespace(s.namespace)
}

// edit patches the object that a manifest names. A patch in YAML is a merge patch, or a JSON patch if it is a list.
func (s *site) edit(manifest, manager, patch string, subresource ...string) {
	s.t.Helper()
	object, kind := lab.Parse(s.t, manifest)[0], types.MergePatchType
	if strings.HasPrefix(patch, "[") {
		kind = types.JSONPatchType
	}
	body, err := yaml.YAMLToJSON([]byte(patch))
	lab.Must(s.t, err)
	_, err = s.resource(object).Patch(s.t.Context(), object.GetName(), kind, body, metav1.PatchOptions{FieldManager: manager}, subresource...)
	lab.Must(s.t, err)
}

func (s *site) remove(manifest string) {
	object := lab.Parse(s.t, manifest)[0]
	lab.Must(s.t, s.resource(object).Delete(s.t.Context(), object.GetName(), metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationBackground)}))
}

func (s *site) release(kind snapshot.Kind, name string) *snapshot.Object {
	s.t.Helper()
	release, err := watch.Reader{Clusters: cluster.Set{s.Connection}}.Get(s.t.Context(),
		snapshot.Ref{Cluster: lab.ClusterName, Kind: kind, Namespace: s.namespace, Name: name})
	lab.Must(s.t, err)
	return release
}

func (s *site) check(kind snapshot.Kind, name string) snapshot.Drift {
	s.t.Helper()
	found, err := (&drift.Checker{Conn: s.reader}).Check(s.t.Context(), s.release(kind, name))
	lab.Must(s.t, err)
	return found
}

// lines gives a line for each finding: "name path: wanted > found by manager", "name missing", or what was not checked.
func lines(found snapshot.Drift) []string {
	all := slices.Clone(found.Unchecked)
	for _, object := range found.Objects {
		if len(object.Fields) == 0 {
			all = append(all, object.Name+" "+string(object.State))
		}
		for _, f := range object.Fields {
			change := f.Wanted + " > " + f.Found
			if f.Secret {
				change = "secret"
			}
			if f.Removed {
				change = strings.TrimSpace(f.Wanted + " removed")
			}
			all = append(all, fmt.Sprintf("%s %s: %s by %s", object.Name, f.Path, change, f.By))
		}
	}
	return all
}

func expect(t *testing.T, found snapshot.Drift, want ...string) {
	t.Helper()
	got := lines(found)
	for _, line := range got {
		if !slices.Contains(want, line) {
			t.Errorf("reported in error: %s", line)
		}
	}
	for _, line := range want {
		if !slices.Contains(got, line) {
			t.Errorf("not reported: %s", line)
		}
	}
}

// object writes a manifest. Its label "beside" is there to be changed, as real drift beside what is none.
func object(apiVersion, kind, name, body string) string {
	return fmt.Sprintf("---\napiVersion: %s\nkind: %s\nmetadata:\n  name: %s\n  labels: {beside: before}\n%s\n", apiVersion, kind, name, body)
}

func configMap(name, body string) string { return object("v1", "ConfigMap", name, body) }

// deployment takes further fields of the pod and of its container.
func deployment(name, pod, container string) string {
	return object("apps/v1", "Deployment", name, fmt.Sprintf(`spec:
  replicas: 2
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: web, image: "web:1", %s}], %s}`, container, pod))
}

const container = "/spec/template/spec/containers/0"
