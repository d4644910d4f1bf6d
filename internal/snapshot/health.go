package snapshot

// HealthStatus is kstatus's word for the state of an object.
type HealthStatus string

// The statuses. Only HealthCurrent ends a wait well.
const (
	HealthCurrent     HealthStatus = "Current"
	HealthInProgress  HealthStatus = "InProgress"
	HealthFailed      HealthStatus = "Failed"
	HealthTerminating HealthStatus = "Terminating"
	HealthNotFound    HealthStatus = "NotFound"
	HealthUnknown     HealthStatus = "Unknown"
)

// Health is Flux's verdict on one object.
type Health struct {
	Status  HealthStatus
	Message string
	// ByExpression is set where a healthCheckExprs entry gave the verdict, and not kstatus.
	ByExpression bool
}

// Current reports whether Flux would stop waiting for the object.
func (h Health) Current() bool { return h.Status == HealthCurrent }
