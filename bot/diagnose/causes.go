// Package diagnose says why a release fails, by rules and evidence. It does no I/O.
package diagnose

// The causes that a controller's message gives away. Their names are stable: people route and script on them.
const (
	AdmissionDenied       = "admission-denied"
	APIUnavailable        = "api-unavailable"
	BuildFailed           = "build-failed"
	ChartNotFound         = "chart-not-found"
	DecryptionFailed      = "decryption-failed"
	DependencyNotReady    = "dependency-not-ready"
	FieldManagerConflict  = "field-manager-conflict"
	Forbidden             = "forbidden"
	HookFailed            = "hook-failed"
	ImmutableField        = "immutable-field"
	InvalidHealthExpr     = "invalid-health-expr"
	InvalidManifest       = "invalid-manifest"
	MissingCRD            = "missing-crd"
	MissingRollbackTarget = "missing-rollback-target"
	NamespaceMissing      = "namespace-missing"
	OperationInProgress   = "operation-in-progress"
	OwnershipConflict     = "ownership-conflict"
	QuotaExceeded         = "quota-exceeded"
	RateLimited           = "rate-limited"
	ReleaseTooLarge       = "release-too-large"
	RemovedAPI            = "removed-api"
	SourceAuth            = "source-auth"
	SourceNotReady        = "source-not-ready"
	SourceUnreachable     = "source-unreachable"
	SubstitutionFailed    = "substitution-failed"
	TemplateError         = "template-error"
	TestFailed            = "test-failed"
	ValuesReference       = "values-reference"
	ValuesSchema          = "values-schema"
	WaitTimeout           = "wait-timeout"
	WebhookUnavailable    = "webhook-unavailable"
)

// The causes that show in a release's pods, in its values or in its state.
const (
	CrashLoop          = "crash-loop"
	ImagePull          = "image-pull"
	MissingConfig      = "missing-config"
	OOMKilled          = "oom-killed"
	ProbeFailing       = "probe-failing"
	Unschedulable      = "unschedulable"
	VolumePending      = "volume-pending"
	ValuesTypeMismatch = "values-type-mismatch"
	DeletionStuck      = "deletion-stuck"
	RollbackFailed     = "rollback-failed"
	Unknown            = "unknown"
)
