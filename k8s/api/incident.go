package api

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Incident is one problem and its Slack thread, with the messages that are still to be sent.
//
// +kubebuilder:object:root=true
// +kubebuilder:printcolumn:name=State,type=string,JSONPath=`.spec.state`
// +kubebuilder:printcolumn:name=Cluster,type=string,JSONPath=`.spec.subject.cluster`
// +kubebuilder:printcolumn:name=Kind,type=string,JSONPath=`.spec.subject.kind`
// +kubebuilder:printcolumn:name=In,type=string,JSONPath=`.spec.subject.namespace`
// +kubebuilder:printcolumn:name=Object,type=string,JSONPath=`.spec.subject.name`
// +kubebuilder:printcolumn:name=Cause,type=string,JSONPath=`.spec.concerns[0].findings[0].cause`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
type Incident struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
	Spec              IncidentSpec `json:"spec"`
}

// IncidentList is a list of Incident objects.
//
// +kubebuilder:object:root=true
type IncidentList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Incident `json:"items"`
}

// IncidentState says whether an incident is open, and otherwise how it ended.
type IncidentState string

// The states of an incident.
const (
	Open      IncidentState = "Open"
	Recovered IncidentState = "Recovered"
	Deleted   IncidentState = "Deleted"
	Suspended IncidentState = "Suspended"
	Excluded  IncidentState = "Excluded"
)

// IncidentSpec is the content of an Incident.
type IncidentSpec struct {
	Subject ObjectRef     `json:"subject"`
	State   IncidentState `json:"state"`
	// Opened is when the incident last opened.
	Opened metav1.Time  `json:"opened"`
	Closed *metav1.Time `json:"closed,omitempty"`
	// Concerns are what is or was wrong with the subject, gravest first.
	// +kubebuilder:validation:MaxItems=8
	Concerns []Concern `json:"concerns,omitempty"`
	// Blocks are the objects that wait for the subject. BlockCount counts also those past the list's limit.
	// +kubebuilder:validation:MaxItems=1000
	Blocks     []ObjectRef `json:"blocks,omitempty"`
	BlockCount int         `json:"blockCount,omitempty"`
	Thread     Thread      `json:"thread,omitzero"`
}

// Concern is one thing that is wrong with a subject. A slow upgrade that goes on to fail has two, in one thread.
type Concern struct {
	Class string `json:"class"`
	// Headline follows the subject's name in the card's title.
	Headline string      `json:"headline"`
	Opened   metav1.Time `json:"opened"`
	// Ended is set once the concern is over.
	Ended *metav1.Time `json:"ended,omitempty"`
	// +kubebuilder:validation:MaxItems=5
	Findings []Finding `json:"findings,omitempty"`
	// +kubebuilder:validation:MaxItems=10
	Facts []Labelled `json:"facts,omitempty"`
	// +kubebuilder:validation:MaxItems=4
	Excerpts []Labelled `json:"excerpts,omitempty"`
}

// Thread is where an incident is told.
type Thread struct {
	Channel string `json:"channel,omitempty"`
	// Card is the ts of the thread's first message, once Slack has it.
	Card string `json:"card,omitempty"`
}
