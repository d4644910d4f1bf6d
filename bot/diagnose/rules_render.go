package diagnose

// inputRules explain a failure before anything is rendered. They come first, because their messages wrap network and
// YAML errors that would match later rules.
var inputRules = []rule{{
	cause: InvalidHealthExpr, reasons: []string{"InvalidCELExpression"}, quotes: true,
	wording: anyOf(`failed to parse the (CEL )?expression`, `custom status evaluator`, `duplicate custom health check`, `CEL expression output type mismatch`),
	summary: "A health expression or readyExpr does not compile.",
	advice:  "Correct it in Git. show-health-expr points at the fault, and --try tests a new one.",
}, {
	cause: DependencyNotReady, reasons: []string{"DependencyNotReady"},
	wording: anyOf(`^dependency '[^']*' (is not|not found|revision)`, `dependencies do not meet`, `unable to get '[^']*' dependency`),
	summary: "It is waiting for a dependency that is not ready.",
	details: []detail{
		says(`dependency '([^']+)' not found`, "It depends on $1, which does not exist."),
		says(`unable to get '([^']+)' dependency.*not found`, "It depends on $1, which does not exist."),
		says(`dependency '([^']+)' is not ready according to readyExpr`, "It is waiting for $1, for which its readyExpr is false."),
		says(`dependency '([^']+)'`, "It is waiting for $1, which is not ready."),
	},
	advice: "Mend the dependency, or correct dependsOn. This one then goes on by itself.",
}, {
	cause: ValuesReference, reasons: []string{"ValuesError"},
	wording: anyOf(`chart values reference`, `missing key '[^']*' in (Secret|ConfigMap)`, `^could not find (Secret|ConfigMap) '`,
		`unable to (read|merge) values? from key`, `unsupported ValuesReference kind`, `failed to merge chart values`, `no values file found`),
	summary: "A Secret, ConfigMap or file that it takes values from is missing or unreadable.",
	details: []detail{
		says(`resolve (\w+) chart values reference '([^']+)' with key '([^']*)': key not found`, "The $1 $2 in valuesFrom has no key $3."),
		says(`resolve (\w+) chart values reference '([^']+)'.*not found`, "The $1 $2 in valuesFrom does not exist."),
		says(`resolve (\w+) chart values reference '([^']+)' with key '([^']*)'`, "The key $3 of the $1 $2 in valuesFrom cannot be read as values."),
		says(`missing key '([^']*)' in (\w+) '([^']+)'`, "The $2 $3 in valuesFrom has no key $1."),
		says(`could not find (\w+) '([^']+)'`, "The $1 $2 in valuesFrom does not exist."),
	},
	advice: "Create or correct it, or mark the reference optional. Flux tries again by itself.",
}, {
	cause: DecryptionFailed,
	wording: anyOf(`decryption failed`, `(failed to|error) decrypt`, `sops (data key|encrypted|metadata)`, `decryption secret`,
		`failed to import .* (data|key)`, `mac mismatch`, `\.sops: field not declared`, `unknown field "sops"`),
	summary: "An encrypted file cannot be decrypted.",
	details: []detail{says(`decryption failed for '([^']+)'`, "SOPS cannot decrypt $1.")},
	advice:  "Check spec.decryption, and that the file is encrypted for a key that the cluster holds.",
}, {
	cause: SubstitutionFailed, quotes: true,
	wording: anyOf(`post ?build failed`, `envsubst`, `var(iable)? substitution failed`, `substitute from '`, `variable not set`, `bad substitution`, `var name is invalid`),
	summary: "Substituting variables after the build failed.",
	details: []detail{says(`variable not set \(strict mode\): "([^"]+)"`, "The variable $1 is used in the manifests but is not set.")},
	advice:  "Set the variable in postBuild, or write $${name} for text that is not a variable.",
}, {
	cause: BuildFailed, lastResort: []string{"BuildFailed"}, quotes: true,
	wording: anyOf(`kustomize (build|create) failed`, `kustomization path not found`, `accumulating (resources|components)`,
		`failed to decode Kubernetes`, `(failed to generate|unable to find one of '?)kustomization`),
	summary: "kustomize cannot build the manifests.",
	details: []detail{
		says(`path not found: stat (?:/tmp/[^/]+/)?(\S+):`, "The path $1 is not in the source."),
		says(`Get "(https?://[^"]+)"`, "kustomize cannot fetch the remote resource $1."),
		says(`open /tmp/[^/]+/(\S+): no such file`, "kustomize cannot build the manifests: $1 does not exist."),
	},
	advice:  "Run kustomize build on that path, and correct it in Git.",
	passing: networkFault, lasting: anyOf(`yaml: `),
}}

// renderRules explain a failure between the values and the manifests.
var renderRules = []rule{{
	cause: TestFailed, reasons: []string{"TestFailed"},
	wording: anyOf(`^test(s| hook.*)? failed`),
	summary: "The release was deployed, but its Helm tests failed.",
	details: []detail{says(`(?:pod|job) (\S+) failed`, "The release was deployed, but its Helm test $1 failed.")},
	advice:  "Read the test pod's log. If the test is flaky, reset.",
	passing: anyOf(`timed out|timeout|deadline`), waits: true,
}, {
	cause: OperationInProgress, reasons: []string{"PendingRelease"},
	wording: anyOf(`another operation \(.*\) is in progress`, `stale '?pending-`, `release: already exists`,
		`release with status '(pending-\w+|uninstalling)'`),
	summary: "An earlier Helm operation never finished, and its record still locks the release.",
	details: []detail{says(`status 'uninstalling'`, "An uninstall never finished, and Flux cannot go on from there. Finish it with helm uninstall.")},
	advice:  "If nobody is running helm on it, reset. Without Flux, use helm rollback.",
	passing: always, lasting: anyOf(`status 'uninstalling'`),
}, {
	cause:   ReleaseTooLarge,
	wording: anyOf(`sh\.helm\.release\S* is invalid.*too long`, `data: too long`, `request entity too large`, `request is too large`, `message larger than max`),
	summary: "The release is too large for Kubernetes to store.",
	advice:  "Leave files out of the chart with .helmignore, or move its CRDs to a release of their own.",
}, {
	cause:   ValuesSchema,
	wording: anyOf(`specifications of the schema`, `values\.schema\.json`),
	summary: "The values do not fit the chart's schema.",
	details: []detail{says(`chart\(s\):.*?- ([^\n]+)`, "The values do not fit the chart's schema: $1")},
	advice:  "Correct the values. After a new chart version, look for keys that it renamed.",
}, {
	cause: TemplateError, opening: anyOf(`^execution error (at|in) \(`, `^template: `), quotes: true,
	wording: anyOf(`(execution|parse|render) error (at|in) [("]`, `template: \S+:\d+`, `nil pointer evaluating`, `error calling \w+:`, `executing "[^"]*" at <`,
		`can't evaluate field`, `function "[^"]*" not defined`, `rendering template failed`, `tpl function execution`, `YAML parse error on`, `wrong type for value`),
	summary: "The chart's templates cannot be rendered with these values.",
	details: []detail{says(`execution error at \(([^)]+)\): (.+)`, "The chart refuses these values at $1: $2")},
	advice:  "Correct the values or the chart; helm template shows the same error.",
}}
