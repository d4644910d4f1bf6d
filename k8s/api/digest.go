package api

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Digest is the state of one scheduled summary.
//
// +kubebuilder:object:root=true
// +kubebuilder:printcolumn:name=Schedule,type=string,JSONPath=`.spec.schedule`
// +kubebuilder:printcolumn:name=Zone,type=string,JSONPath=`.spec.timeZone`
// +kubebuilder:printcolumn:name=Slot,type=string,JSONPath=`.spec.slot`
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
	TimeZone string `json:"timeZone,omitempty"`
	// Slot is the time up to which the schedule has been served, as its zone's clocks show it: "2026-03-29T09:00".
	Slot string `json:"slot,omitempty"`
	// Drifted are the releases that had drifted then. Overflowed is set where there were more than it holds.
	// +kubebuilder:validation:MaxItems=1500
	Drifted    []DriftedRelease `json:"drifted,omitempty"`
	Overflowed bool             `json:"overflowed,omitempty"`
	// Channel is where the slot's summary goes, and Thread is the ts of its first message once Slack has it.
	Channel string `json:"channel,omitempty"`
	Thread  string `json:"thread,omitempty"`
	// Outbox holds the messages that are still to be sent, oldest first.
	// +kubebuilder:validation:MaxItems=5
	Outbox []DigestMessage `json:"outbox,omitempty"`
}

// DriftedRelease is what a summary remembers of a release's drift.
type DriftedRelease struct {
	Release ObjectRef `json:"release"`
	// Since is when a summary first saw it.
	Since metav1.Time `json:"since"`
	// Marks are short hashes of the places that had drifted, and say nothing of their values.
	// +kubebuilder:validation:MaxItems=12
	Marks []string `json:"marks,omitempty"`
}

// DigestMessage is a message of a summary.
type DigestMessage struct {
	// Key is in the message's metadata, by which one whose post went unanswered is found.
	Key    string      `json:"key"`
	Queued metav1.Time `json:"queued"`
	// Document is the message as JSON.
	Document string `json:"document"`
}
