package api

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Digest is the state of one scheduled summary.
//
// +kubebuilder:object:root=true
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
type Digest struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
	Spec              DigestSpec `json:"spec"`
}

// DigestList is a list of Digest objects.
//
// +kubebuilder:object:root=true
type DigestList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Digest `json:"items"`
}

// DigestSpec is the content of a Digest.
type DigestSpec struct {
	Schedule string `json:"schedule"`
}
