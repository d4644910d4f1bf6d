package render

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	strictjson "sigs.k8s.io/json"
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
		faults, err = strictjson.UnmarshalStrict(raw, &helmv2.HelmRelease{})
	} else {
		faults, err = strictjson.UnmarshalStrict(raw, &kustomizev1.Kustomization{})
	}
	if wrong, is := errors.AsType[*json.UnmarshalTypeError](err); is {
		return nil, fmt.Errorf("%s must be of type %s, and is a YAML %s. Check its quotes and its indentation", wrong.Field, wrong.Type.Kind(), wrong.Value)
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
