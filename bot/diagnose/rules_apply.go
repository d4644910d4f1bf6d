package diagnose

// applyRules explain why the API server did not take an object. Order matters: a webhook's denial may say "immutable",
// and a quota's refusal says "forbidden".
var applyRules = []rule{{
	cause:   RemovedAPI,
	wording: anyOf(`removed kubernetes api`, `current release manifest.*no matches for kind`, `no matches for kind "\w+" in version "(`+removedVersions+`)"`),
	summary: "The release uses an API version that this cluster no longer serves.",
	details: []detail{says(noMatches, "The release uses $1 in $2, which this cluster no longer serves.")},
	advice:  "Move to a chart or manifest with the newer API. If the old one is in Helm's stored release, run helm mapkubeapis.",
}, {
	cause: OwnershipConflict,
	wording: anyOf(`invalid ownership metadata`, `cannot be (imported into|owned)`, `resource that already exists`, `existing resource conflict`,
		`cannot re-?use a name`, `" already exists`),
	unless:  anyOf(`warning: Hook `),
	summary: "An object in the chart exists already, and belongs to something else.",
	details: []detail{
		says(`(\w+) "([^"]+)" in namespace "[^"]*" exists`, "$1 $2 exists already, and does not belong to this release."),
		says(`([a-z]+)[\w.]* "([^"]+)" already exists`, "One of the $1 that it creates, $2, exists already."),
		says(`cannot re-?use a name`, "Another Helm release has this name already."),
	},
	advice: "Delete or rename one of the two, or give the object this release's Helm label and annotations.",
}, {
	cause:   FieldManagerConflict,
	wording: anyOf(`apply failed with \d+ conflict`, `conflicts? with \\?"[^"]+"`, `conflict occurred while applying`, `the object has been modified`),
	summary: "Another tool owns a field that the release wants to set.",
	details: []detail{
		says(`conflicts? with "([^"]+)"[^:]*:[\s-]*(\.\S+)`, "The field $2 is owned by $1, and the release wants to set it too."),
		says(`fulfilled on ([a-z]+)\S* "([^"]+)"`, "Something else wrote to $1/$2 at the same moment. Trying again usually does it."),
	},
	passing: anyOf(`the object has been modified`),
	advice:  "Stop one of the two from setting it, or hand it over with kubectl apply --server-side --force-conflicts.",
}, {
	cause:   WebhookUnavailable,
	wording: anyOf(`failed (calling|to call) (admission )?webhook`, `conversion webhook for .* failed`),
	summary: "An admission or conversion webhook did not answer.",
	details: []detail{
		says(`webhook \\?"([^"\\]+).*service \\?"([^"\\]+)\\?" not found`, "The webhook $1 points at the Service $2, which does not exist."),
		says(`calling webhook \\?"([^"\\]+)`, "The webhook $1 did not answer."),
	},
	advice:  "Check the webhook's pods and certificate, then try again. If its owner is gone, delete its webhook configuration.",
	passing: always, lasting: anyOf(`service \S+ not found`),
}, {
	cause: AdmissionDenied, quotes: true,
	wording: anyOf(`admission webhook \S+ (denied|does not support)`, `denied (the )?request`, `ValidatingAdmissionPolicy`, `violates PodSecurity`,
		`unable to validate against any (pod )?security`),
	summary: "An admission policy refused an object.",
	details: []detail{says(`admission webhook "([^"]+)" denied the request:? (.+)`, "The webhook $1 refused an object: $2")},
	advice:  "Change the object to meet the policy, or ask the policy's owner for an exception.",
}, {
	cause: QuotaExceeded, quotes: true,
	wording: quotaWording,
	summary: "The namespace's quota or limits refuse it.",
	advice:  "Raise the quota, or change the release's requests and limits to fit. A rolling update needs room for extra pods.",
}, {
	cause: Forbidden, reasons: []string{"AccessDenied"}, quotes: true,
	wording: anyOf(`cannot \w+ resource`, `forbidden: user`, `attempting to grant RBAC`, `attempt to grant extra privileges`, `cross-namespace references`, `cannot impersonate`,
		`(^|: )Unauthorized$`),
	summary: "The account that deploys it lacks a right.",
	details: []detail{says(`User "([^"]+)" cannot (\w+) resource "([^"]+)"`, "The account $1 may not $2 $3.")},
	advice:  "Grant that right, or correct spec.serviceAccountName or the reference.",
}, {
	cause: NamespaceMissing,
	wording: anyOf(`namespaces? \\?"[^"]*" not found`, `namespace not specified`, `namespace \S+ because it is being terminated`,
		`empty namespace may not be set`),
	summary: "An object's namespace is missing.",
	details: []detail{
		says(`namespaces? "([^"]+)" not found`, "The namespace $1 does not exist."),
		says(`(\S+) namespace not specified`, "$1 names no namespace."),
		says(`namespace (\S+) because it is being terminated`, "The namespace $1 is being deleted."),
	},
	advice: "Create the namespace first (a HelmRelease has install.createNamespace), or set the object's namespace or targetNamespace.",
}, {
	cause: MissingCRD,
	wording: anyOf(`no matches for (kind|\S+, Resource)`, `resource mapping not found`, `ensure CRDs are installed`, `could not find the requested resource`,
		`no kind "[^"]*" is registered`, `doesn't have a resource type`),
	summary: "It uses a kind that the cluster does not have.",
	details: []detail{says(noMatches, "The cluster has no kind $1 in $2.")},
	advice:  "Install the CRD first, and order the two with dependsOn.",
}, {
	cause: ImmutableField,
	wording: anyOf(`\b(is|are) immutable`, `immutable (field|after)`, `updates to \S+( spec)?.* are forbidden`, `may not change (once set|fields)`, `cannot change roleRef`,
		`field can not be less than`, `only dynamically provisioned pvc can be resized`, `cannot be (changed|updated|modified)`),
	summary: "The change touches a field that cannot be changed.",
	details: []detail{
		says(`updates to statefulset spec`, "The change touches a part of a StatefulSet that cannot be changed, such as its selector or volumeClaimTemplates."),
		says(`(\w+)(?:\.[\w.]+)? "([^"]+)" is invalid: \[?([\w.\[\]]+):`, "The change touches $3 of $1 $2, which cannot be changed."),
		says(`^(\w+)/(\S+) dry-run failed[^:]*: ([\w.]+): `, "The change touches $3 of $1 $2, which cannot be changed."),
	},
	advice: "Revert that change, or delete the object so that it is made anew. Deleting it stops what it serves.",
}, {
	cause: InvalidManifest, quotes: true,
	wording: anyOf(`" is invalid`, `\bis invalid:`, `not declared in schema`, `failed to create typed (patch|live) object`, `error validating (data|")`, `ValidationError\(`,
		`unknown field`, `strict decoding error`, `cannot unmarshal`, `unmarshal errors`, `already defined at line`, `post[ -]?render`, `error converting YAML`,
		`yaml: line \d+`, `MalformedYAMLError`, `cannot be handled as a`, `dry-run failed(, reason: | \()(Invalid|BadRequest)`, `(invalid|required|duplicate|unsupported) value`,
		`(kind|apiVersion)'? (is missing|not set)`, `unable to decode`, `error parsing`, `illegal base64`, `duplicate entries for key`, `name may not be empty`, `failed to create patch`,
		`\.\w+: expected \w+.*, got `, `cannot both be set`, `(doesn't|does not) match (the )?namespace`, `associative list`, `unable to build kubernetes object`, `invalid resource name`),
	unless:  anyOf(`dial tcp`, `complete list of server APIs`, `server is currently unable`, `context deadline`),
	summary: "A rendered object is not valid.",
	details: []detail{says(`(\w+)(?:\.[\w.]+)? "([^"]+)" is invalid: (.+)`, "$1 $2 is not valid: $3")},
	advice:  "Correct the manifest, or the values that produce it.",
}, {
	cause: APIUnavailable,
	wording: anyOf(`etcdserver:`, `server is currently unable`, `complete list of server APIs`, `cluster unreachable`, `cluster reachability`, `stale GroupVersion discovery`,
		`could not get (apiVersions|server version)`, `failed to get (server groups|API group resources)`, `apiserver (not ready|is shutting down)`, `an error on the server`,
		`server was unable to return a response`, `server has received too many requests`, `request did not complete within`, `http2: `, `dial tcp`, `rpc error: code = Unavailable`,
		`connection (refused|reset)`, `handshake timeout`, `i/o timeout`, `unexpected EOF`, `Client\.Timeout`, `(Get|Post|Put|Patch|Delete) "https://[^"]*": (EOF|net/http)`),
	summary: "The Kubernetes API did not answer.",
	details: []detail{says(`server APIs: ([\w./-]+):`, "The aggregated API $1 does not answer, which stops discovery.")},
	advice:  "Check the API server and kubectl get apiservices, then try again.",
	passing: always, lasting: anyOf(`complete list of server APIs|stale GroupVersion`),
}}

const (
	noMatches = `no matches for kind "([^"]+)" in version "([^"]+)"`
	// removedVersions are built-in API versions that Kubernetes has stopped serving. No CRD brings them back.
	removedVersions = `(extensions|apps|policy|batch|autoscaling)/v\dbeta\d|` +
		`(networking|rbac\.authorization|apiextensions|admissionregistration|apiregistration|scheduling|storage|certificates|coordination|discovery|events|node|flowcontrol\.apiserver)\.k8s\.io/v1beta\d`
)

var quotaWording = anyOf(`(exceeded|failed|insufficient) quota`, `(maximum|minimum) \S+ usage per`)

// waitRules come last: a hook or a wait that failed for a reason of its own has matched an earlier rule.
var waitRules = []rule{{
	cause:   HookFailed,
	wording: anyOf(`(pre|post)-(install|upgrade|rollback|delete)( hooks)? failed`, `failed (pre|post)-(install|upgrade)`, `warning: Hook `, `\b(job|pod) (\S+ )?failed`, `BackoffLimitExceeded`),
	summary: "A Helm hook failed.",
	details: []detail{
		says(`((?:pre|post)-\w+).*\b(Job|Pod)/[^/\s]+/([^\s,]+) (?:status: 'Failed'|not ready. status: Failed)`, "The $1 hook $2 $3 failed."),
		says(`((?:pre|post)-\w+).*\b(Job|Pod)/[^/\s]+/([^\s,]+)`, "The $1 hook $2 $3 did not finish in time."),
		says(`((?:pre|post)-\w+).*\b(?:job|pod) (\S+) failed`, "The $1 hook $2 failed."),
		says(`((?:pre|post)-\w+).*name: ([^\s,]+), kind: (\w+), status: InProgress`, "The $1 hook $3 $2 did not finish in time."),
		says(`((?:pre|post)-\w+).*(timed out|deadline exceeded|context deadline)`, "A $1 hook did not finish in time."),
		says(`((?:pre|post)-\w+)`, "A $1 hook failed."),
	},
	advice:  hookAdvice,
	passing: anyOf(`InProgress`), lasting: anyOf(`status: '?Failed`), waits: true,
}, {
	cause: WaitTimeout, reasons: []string{"HealthCheckFailed"},
	opening: anyOf(`^(timeout waiting for: |failed early due to stalled|resource \S+ not ready\. )`),
	wording: anyOf(`timeout waiting for`, `timed out waiting`, `context deadline`, `failed early due to stalled`, `health check failed`, `not ready[.,] (status|name)`,
		`progress ?deadline ?exceeded`, `exceeded its progress deadline`, `termination timeout`),
	summary: "It gave up waiting for its objects to become ready.",
	advice:  "Find what is not ready, and mend it. If it is only slow, raise the timeout.",
	passing: always, lasting: anyOf(`status: `), waits: true,
}, noRollbackTarget}

var noRollbackTarget = rule{
	cause: MissingRollbackTarget, reasons: []string{"MissingRollbackTarget"},
	wording: anyOf(`missing target release for rollback`, `unable to find a previously successful release`, `has no deployed releases`),
	summary: "Flux cannot roll back, because no earlier revision succeeded.",
	details: []detail{says(`has no deployed releases`, "Helm has no successful revision to start from, so it cannot upgrade. It may need an uninstall first.")},
	advice:  "Mend the failure itself. A change in Git starts a new attempt, and so does a reset.",
	waits:   true,
}
