package api

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Silence keeps Towline quiet about an object, a namespace or a cluster, or says who owns an incident.
//
// +kubebuilder:object:root=true
// +kubebuilder:printcolumn:name=Type,type=string,JSONPath=`.spec.type`
// +kubebuilder:printcolumn:name=Namespace,type=string,JSONPath=`.spec.scope.namespace`
// +kubebuilder:printcolumn:name=Object,type=string,JSONPath=`.spec.scope.name`
// +kubebuilder:printcolumn:name=Until,type=string,JSONPath=`.spec.until`
// +kubebuilder:printcolumn:name=By,type=string,JSONPath=`.spec.by`
type Silence struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
	Spec              SilenceSpec `json:"spec"`
}

// SilenceList is a list of Silence objects.
//
// +kubebuilder:object:root=true
type SilenceList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Silence `json:"items"`
}

// SilenceType says how much a Silence holds back.
// +kubebuilder:validation:Enum=Snooze;Ack
type SilenceType string

const (
	// Snooze holds back every message until it ends.
	Snooze SilenceType = "Snooze"
	// Ack names the owner of the open incident and stops its reminders. It is deleted when the incident closes.
	Ack SilenceType = "Ack"
)

// SilenceSpec is the content of a Silence.
type SilenceSpec struct {
	Type  SilenceType `json:"type"`
	Scope Scope       `json:"scope"`
	// Until is when a Snooze ends.
	Until *metav1.Time `json:"until,omitempty"`
	// By is the person's name, as shown on cards.
	By     string `json:"by"`
	Reason string `json:"reason,omitempty"`
}

// Scope is a cluster, one of its namespaces, or one object. An empty field matches everything.
type Scope struct {
	Cluster   string `json:"cluster"`
	Kind      string `json:"kind,omitempty"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name,omitempty"`
}

// Covers reports whether the object lies within the scope.
func (s Scope) Covers(object ObjectRef) bool {
	return s.Cluster == object.Cluster && (s.Kind == "" || s.Kind == object.Kind) &&
		(s.Namespace == "" || s.Namespace == object.Namespace) && (s.Name == "" || s.Name == object.Name)
}
