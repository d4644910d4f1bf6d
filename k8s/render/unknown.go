package render

import (
	"fmt"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/json"
)

// UnknownFields lists the fields of a HelmRelease or a Kustomization that rendering would ignore. A field of the wrong
// type is an error.
func UnknownFields(object *unstructured.Unstructured) ([]string, error) {
	raw, err := object.MarshalJSON()
	if err != nil {
		return nil, err
	}
	var faults []error
	if object.GetKind() == helmv2.HelmReleaseKind {
		faults, err = json.UnmarshalStrict(raw, &helmv2.HelmRelease{})
	} else {
		faults, err = json.UnmarshalStrict(raw, &kustomizev1.Kustomization{})
	}
	if err != nil {
		return nil, fmt.Errorf("it is not a valid %s: %w", object.GetKind(), err)
	}
	var paths []string
	for _, fault := range faults {
		paths = append(paths, strings.Trim(strings.TrimPrefix(fault.Error(), "unknown field "), `"`))
	}
	return paths, nil
}
