package snapshot

// AnnotationPrefix starts every annotation that Towline reads or writes on its own account.
const AnnotationPrefix = "towline.dev/"

// Annotations that people set on an object.
const (
	// IgnoreAnnotation, set to "true", keeps an object out of every alert.
	IgnoreAnnotation = AnnotationPrefix + "ignore"
	// GraceAnnotation replaces incidents.grace for one object.
	GraceAnnotation = AnnotationPrefix + "grace"
	// ChannelAnnotation, on an object or its namespace, chooses among the allowed channels.
	ChannelAnnotation = AnnotationPrefix + "channel"
)

// Annotations that Towline writes when it suspends an object. The times are RFC 3339.
const (
	SuspendedByAnnotation     = AnnotationPrefix + "suspended-by"
	SuspendedAtAnnotation     = AnnotationPrefix + "suspended-at"
	SuspendedUntilAnnotation  = AnnotationPrefix + "suspended-until"
	SuspendedReasonAnnotation = AnnotationPrefix + "suspended-reason"
)

// Flux's request annotations.
const (
	RequestedAtAnnotation = "reconcile.fluxcd.io/requestedAt"
	ResetAtAnnotation     = "reconcile.fluxcd.io/resetAt"
	ForceAtAnnotation     = "reconcile.fluxcd.io/forceAt"
)
