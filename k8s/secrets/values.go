package secrets

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"towline/internal/redact"
	"towline/internal/snapshot"
)

// inputs are the parts of a HelmRelease's or a Kustomization's spec that bring values in.
type inputs struct {
	Spec struct {
		Values     snapshot.Values `json:"values"`
		ValuesFrom []reference     `json:"valuesFrom"`
		PostBuild  struct {
			Substitute     snapshot.Values `json:"substitute"`
			SubstituteFrom []reference     `json:"substituteFrom"`
		} `json:"postBuild"`
	} `json:"spec"`
}

type reference struct {
	Kind       string `json:"kind"`
	Name       string `json:"name"`
	ValuesKey  string `json:"valuesKey"`
	TargetPath string `json:"targetPath"`
}

func (r reference) key() string { return cmp.Or(r.ValuesKey, "values.yaml") }

// spec learns what an object's own spec tells.
func (s *search) spec(ctx context.Context, object *unstructured.Unstructured) {
	in, namespace := s.inputs(object), object.GetNamespace()
	s.variables(ctx, namespace, in)
	for _, ref := range in.Spec.ValuesFrom {
		if ref.Kind == "Secret" {
			s.secretValues(ctx, namespace, ref)
		} else {
			s.publicValues(ctx, namespace, ref)
		}
	}
	s.redactor.AddPublicValues(in.Spec.Values)
	if kind := snapshot.Kind(object.GetKind()); kind.IsSource() || kind.IsWorkload() {
		s.applied(ctx, object, namespace)
	}
}

func (s *search) inputs(object *unstructured.Unstructured) inputs {
	var in inputs
	if runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &in) != nil {
		s.failClosed(fmt.Errorf("the values of %s %s cannot be read", object.GetKind(), object.GetName()))
	}
	return in
}

// mostOwners bounds the climb through Kustomizations that apply one another.
const mostOwners = 8

// substitutions learns the variables of the Kustomizations above an object, which may have filled in its spec.
func (s *search) substitutions(ctx context.Context, owner snapshot.Ref) {
	seen := map[snapshot.Ref]bool{}
	for owner.Kind == snapshot.Kustomization && !owner.IsZero() && !seen[owner] && len(seen) < mostOwners {
		seen[owner] = true
		live := s.fetch(ctx, owner)
		if live == nil {
			return
		}
		s.variables(ctx, owner.Namespace, s.inputs(live))
		labels := live.GetLabels()
		owner.Namespace, owner.Name = labels["kustomize.toolkit.fluxcd.io/namespace"], labels["kustomize.toolkit.fluxcd.io/name"]
	}
}

func (s *search) variables(ctx context.Context, namespace string, in inputs) {
	s.redactor.AddObject(snapshot.Values{"data": in.Spec.PostBuild.Substitute})
	for _, ref := range in.Spec.PostBuild.SubstituteFrom {
		s.redactor.AddNames(ref.Name)
		if ref.Kind != "Secret" {
			for key, value := range s.configMap(ctx, namespace, ref.Name) {
				s.redactor.AddObject(snapshot.Values{"data": snapshot.Values{key: value}})
			}
			continue
		}
		s.redactor.Distrust(redact.Substituted)
		data, err := s.secret(ctx, namespace, ref.Name)
		if err != nil {
			s.failClosed(err)
		}
		for key, value := range data {
			// Flux drops the line breaks, and the result is read as YAML.
			s.whole(key, string(value))
			s.whole(key, strings.ReplaceAll(string(value), "\n", ""))
		}
	}
}

func (s *search) secretValues(ctx context.Context, namespace string, ref reference) {
	s.redactor.AddNames(ref.Name, ref.key())
	s.redactor.Distrust(redact.Untraced)
	data, err := s.secret(ctx, namespace, ref.Name)
	if err != nil {
		s.failClosed(err)
	}
	content := string(data[ref.key()])
	if ref.TargetPath == "" {
		s.whole(ref.key(), content)
		return
	}
	key := ref.TargetPath[strings.LastIndex(ref.TargetPath, ".")+1:]
	s.whole(key, content)
	// Flux reads it as "helm --set" does, which splits at commas.
	for part := range strings.SplitSeq(strings.Trim(content, "{}"), ",") {
		s.redactor.AddSecret(key, part)
	}
}

// whole makes a text secret, and every value in it if it is YAML.
func (s *search) whole(key, content string) {
	s.redactor.AddSecret(key, content)
	var parsed any
	if yaml.Unmarshal([]byte(content), &parsed) == nil {
		s.redactor.AddSecretValues(snapshot.Values{key: parsed})
	}
}

var (
	pathStep     = regexp.MustCompile(`(?:\\.|[^.\\])+`)
	listPosition = regexp.MustCompile(`\[\d+\]|\\`)
)

func (s *search) publicValues(ctx context.Context, namespace string, ref reference) {
	content, found := s.configMap(ctx, namespace, ref.Name)[ref.key()]
	if !found {
		return
	}
	var tree snapshot.Values
	if ref.TargetPath == "" {
		_ = yaml.Unmarshal([]byte(content), &tree) // what does not parse traces nothing
		s.redactor.AddPublicValues(tree)
		return
	}
	steps := pathStep.FindAllString(ref.TargetPath, -1)
	var node any = strings.Trim(content, `"'`)
	for i := len(steps) - 1; i >= 0; i-- {
		tree = snapshot.Values{listPosition.ReplaceAllString(steps[i], ""): node}
		node = tree
	}
	s.redactor.AddPublicValues(tree)
}

// configMap reads a ConfigMap's data. One that cannot be read vouches for nothing, which only hides more.
func (s *search) configMap(ctx context.Context, namespace, name string) map[string]string {
	configMap, err := s.Conn.Core.CoreV1().ConfigMaps(namespace).Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return nil
	}
	return configMap.Data
}
