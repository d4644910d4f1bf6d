package replay

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"towline/test/lab"
)

// schedule puts a pod on the lab's node and gives it a log. The recordings have neither, since no kubelet ran.
func (p *Player) schedule(object *unstructured.Unstructured) {
	lab.Must(p.t, unstructured.SetNestedField(object.Object, lab.NodeName, "spec", "nodeName"))
	var pod corev1.Pod
	lab.Must(p.t, runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &pod))
	if container := pod.Spec.Containers[0]; !strings.HasSuffix(container.Image, ":missing") {
		p.kubelet.SetLog(pod.Namespace, pod.Name, logOf(container))
	}
}

// logOf makes up what a container with these arguments would have written. A crashing one prints its password, as
// real programs do.
func logOf(container corev1.Container) lab.Log {
	switch {
	case slices.ContainsFunc(container.Args, func(arg string) bool { return strings.HasPrefix(arg, "--0=") }):
		crash := fmt.Sprintf("starting %s\n", container.Name)
		for _, variable := range container.Env {
			crash += fmt.Sprintf("env %s=%s\n", variable.Name, variable.Value)
		}
		crash += "Error: unknown flag: --0\n"
		return lab.Log{Current: crash, Previous: crash}
	case slices.Contains(container.Args, "--fail"):
		return lab.Log{Current: "applying migration 0042_add_orders_index\nERROR: relation \"orders\" does not exist (SQLSTATE 42P01)\n"}
	case container.Name == "migrate":
		return lab.Log{Current: "applying migration 0042_add_orders_index\n"}
	default:
		return lab.Log{Current: fmt.Sprintf("starting %s\nlistening on :8080\n", container.Name)}
	}
}
