package api

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Request is one command: who asked for what, who approved it, and how it ended.
//
// +kubebuilder:object:root=true
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
type Request struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
	Spec              RequestSpec `json:"spec"`
}

// RequestList is a list of Request objects.
//
// +kubebuilder:object:root=true
type RequestList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Request `json:"items"`
}

// RequestSpec is the content of a Request.
type RequestSpec struct {
	Command string `json:"command"`
}
