package drift

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/fluxcd/pkg/apis/kustomize"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"

	"towline/internal/snapshot"
	"towline/k8s/flux"
)

// rule is an entry of a HelmRelease's driftDetection.ignore, or of a Kustomization's ignore.
type rule struct {
	Paths  []string            `json:"paths"`
	Target *kustomize.Selector `json:"target"`
}

type rules []rule

func (c *Checker) rules(ctx context.Context, release *snapshot.Object) (rules, error) {
	if release.Kind == snapshot.PlainHelm {
		return nil, nil
	}
	live, err := flux.Fetch(ctx, c.Conn, release.Ref)
	if err != nil {
		return nil, err
	}
	return rulesOf(live)
}

func rulesOf(release *unstructured.Unstructured) (rules, error) {
	var wire struct {
		Spec struct {
			Ignore         rules `json:"ignore"`
			DriftDetection struct {
				Ignore rules `json:"ignore"`
			} `json:"driftDetection"`
		} `json:"spec"`
	}
	err := runtime.DefaultUnstructuredConverter.FromUnstructured(release.Object, &wire)
	return append(wire.Spec.Ignore, wire.Spec.DriftDetection.Ignore...), err
}

// exclude reports whether a field of an object is ignored. The pointer "" is the whole object.
func (all rules) exclude(object *unstructured.Unstructured, pointer string) bool {
	return slices.ContainsFunc(all, func(r rule) bool {
		covers := func(path string) bool { return pointer == path || strings.HasPrefix(pointer, path+"/") }
		return slices.ContainsFunc(r.Paths, covers) && selects(r.Target, object)
	})
}

func selects(target *kustomize.Selector, object *unstructured.Unstructured) bool {
	if target == nil {
		return true
	}
	fits := func(pattern, text string) bool {
		matched, _ := regexp.MatchString("^(?:"+pattern+")$", text) // a pattern that does not compile selects nothing
		return pattern == "" || matched
	}
	has := func(selector string, set map[string]string) bool {
		parsed, err := labels.Parse(selector)
		return err == nil && parsed.Matches(labels.Set(set))
	}
	kind := object.GroupVersionKind()
	return fits(target.Group, kind.Group) && fits(target.Version, kind.Version) && fits(target.Kind, kind.Kind) &&
		fits(target.Name, object.GetName()) && fits(target.Namespace, object.GetNamespace()) &&
		has(target.LabelSelector, object.GetLabels()) && has(target.AnnotationSelector, object.GetAnnotations())
}

func marked(object metav1.Object, key, value string) bool {
	return strings.EqualFold(object.GetLabels()[key], value) || strings.EqualFold(object.GetAnnotations()[key], value)
}

func optedOut(object metav1.Object) bool {
	return marked(object, "helm.toolkit.fluxcd.io/driftDetection", "disabled")
}

// autoscaled reports whether an autoscaler has the say over an object's replicas.
func (c *Checker) autoscaled(ctx context.Context, live *unstructured.Unstructured, by owner) bool {
	if by.subresource == "scale" && (by.name == controllerManager || strings.HasPrefix(by.name, "keda") || strings.Contains(by.name, "autoscaler")) {
		return true
	}
	// Without the right to list them, the manager's name above is all there is to go by.
	targets, _ := c.scalers.get(live.GetNamespace(), func() (targets []autoscalingv2.CrossVersionObjectReference, err error) {
		scalers, err := c.Conn.Core.AutoscalingV2().HorizontalPodAutoscalers(live.GetNamespace()).List(ctx, metav1.ListOptions{})
		if err != nil {
			return nil, err
		}
		for i := range scalers.Items {
			targets = append(targets, scalers.Items[i].Spec.ScaleTargetRef)
		}
		return targets, nil
	})
	return slices.ContainsFunc(targets, func(target autoscalingv2.CrossVersionObjectReference) bool {
		return target.Kind == live.GetKind() && target.Name == live.GetName()
	})
}
