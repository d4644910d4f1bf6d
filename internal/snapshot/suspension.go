package snapshot

import "time"

// Suspension is what Towline notes on an object that it suspends. Until is zero for one without an end.
type Suspension struct {
	By, Reason string
	At, Until  time.Time
}

// Suspension reads Towline's notes. It is zero for an object that was suspended in another way.
func (o *Object) Suspension() Suspension {
	// A time that someone made unreadable counts as none.
	at, _ := time.Parse(time.RFC3339, o.Annotations[SuspendedAtAnnotation])
	until, _ := time.Parse(time.RFC3339, o.Annotations[SuspendedUntilAnnotation])
	return Suspension{By: o.Annotations[SuspendedByAnnotation], Reason: o.Annotations[SuspendedReasonAnnotation], At: at, Until: until}
}
