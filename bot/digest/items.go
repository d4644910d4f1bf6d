package digest

import (
	"fmt"
	"time"

	"towline/internal/message"
	"towline/internal/redact"
	"towline/internal/snapshot"
	"towline/internal/stored"
	"towline/k8s/api"
)

// ForgottenAfter is how long a suspension without an end may last before it is listed.
const ForgottenAfter = 24 * time.Hour

const longestReason = 120

// Suspension tells of a suspension that may have been forgotten: one that is old, overdue, or of unknown age.
func Suspension(object *snapshot.Object, now time.Time) (item Item, forgotten bool) {
	notes := object.Annotations
	until, noEnd := time.Parse(time.RFC3339, notes[snapshot.SuspendedUntilAnnotation])
	at, undated := time.Parse(time.RFC3339, notes[snapshot.SuspendedAtAnnotation])
	switch {
	case !object.Suspended, noEnd == nil && until.After(now), noEnd != nil && undated == nil && now.Sub(at) < ForgottenAfter:
		return Item{}, false
	case undated != nil:
		return Item{object.Ref, "since an unknown time, not through Towline"}, true
	}
	text := "for " + message.Duration(now.Sub(at))
	if by := notes[snapshot.SuspendedByAnnotation]; by != "" {
		text += ", by " + by
	}
	if reason := notes[snapshot.SuspendedReasonAnnotation]; reason != "" {
		text += fmt.Sprintf(" (%s)", reason)
	}
	return Item{object.Ref, message.Shorten(redact.Text(text), longestReason)}, true
}

// OpenIncident tells of an incident that is still open.
func OpenIncident(incident *api.Incident, now time.Time) (item Item, open bool) {
	spec := &incident.Spec
	text := "open for " + message.Duration(now.Sub(spec.Opened.Time))
	if len(spec.Concerns) > 0 {
		text = spec.Concerns[0].Headline + ", " + text
	}
	if spec.Owner != "" {
		text += ", owned by " + spec.Owner
	}
	return Item{stored.Ref(spec.Subject), text}, spec.State == api.Open
}
