package api

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// DeployHistory holds the recent deploys of one release.
//
// +kubebuilder:object:root=true
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
type DeployHistory struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
	Spec              DeployHistorySpec `json:"spec"`
}

// DeployHistoryList is a list of DeployHistory objects.
//
// +kubebuilder:object:root=true
type DeployHistoryList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []DeployHistory `json:"items"`
}

// AcceptedLabel marks a DeployHistory in which someone accepted a new speed. The bot watches for it.
const AcceptedLabel = "towline.dev/accepted"

// DeployHistorySpec is the content of a DeployHistory.
type DeployHistorySpec struct {
	Release ObjectRef `json:"release"`
}
