package e2e_test

import (
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"towline/test/lab"
	"towline/test/lab/recordings"
	"towline/test/rig"
	"towline/test/slackfake"
)

func TestDiffOfAKustomizationTellsRevisionsAndObjects(t *testing.T) {
	t.Parallel()
	s, player := diffReplay(t, "kustomization")
	player.Until("a commit breaks")
	s.expect("diff platform", "nothing → main@1bb33cc", "+ HelmRelease ns/web added")
	player.Until("a commit mends")
	s.expect("diff platform", "main@1bb33cc → main@f745848", "~ HelmRelease ns/web changed", "not added")
	player.Finish()
	s.expect("diff apps", "main@d2e0a5e → main@b34fb83", "Differences in the source.", "diff --pending", "not ConfigMap")
	s.expect("diff apps 1 2", "error: A Kustomization has no numbered revisions")
}

const diffFleet = `apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: apps}
spec:
  interval: 10m
  path: ./apps
  prune: true
  targetNamespace: $NS
  sourceRef: {kind: GitRepository, name: fleet}
  postBuild:
    substitute: {REPLICAS: "2"}
    substituteFrom: [{kind: Secret, name: variables}]
`

var diffFleetFiles = map[string]string{
	"apps/api.yaml": `apiVersion: apps/v1
kind: Deployment
metadata:
  name: api
spec:
  replicas: ${REPLICAS}
  selector: {matchLabels: {app: api}}
  template:
    metadata: {labels: {app: api}}
    spec:
      containers:
        - name: api
          image: registry.example.com/api:1.0
          args: [--serve]
          ports: [{containerPort: 80}]
          resources: {limits: {cpu: 1000m}}
          env:
            - name: SEAT
              value: ${SEAT}
`,
	"apps/data.yaml": `{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data},
  spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}`,
	"apps/login.yaml": `{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {word: "ENC[AES256_GCM,data:abc=,type:str]"},
  sops: {mac: "ENC[AES256_GCM,data:def=,type:str]"}}`,
}

func TestDiffPendingOfAKustomization(t *testing.T) {
	t.Parallel()
	s := diffShellIn(t)
	owned := "labels: {kustomize.toolkit.fluxcd.io/name: apps, kustomize.toolkit.fluxcd.io/namespace: " + s.namespace + "}"
	s.server.ApplyAs(t, "kustomize-controller", s.namespace, strings.NewReplacer("${REPLICAS}", "2", "${SEAT}", "first-s3cr3t-canary",
		"\n  name: api\n", "\n  name: api\n  "+owned+"\n", "{name: data}", "{name: data, "+owned+"}").
		Replace(diffFleetFiles["apps/api.yaml"]+"---\n"+diffFleetFiles["apps/data.yaml"]))
	variables := "{apiVersion: v1, kind: Secret, metadata: {name: variables}, stringData: {SEAT: first-s3cr3t-canary}}"
	s.apply(variables + `
---
{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {word: opened-s3cr3t-canary}}
---
{apiVersion: source.toolkit.fluxcd.io/v1, kind: GitRepository, metadata: {name: fleet}, spec: {interval: 10m, url: "https://example.com/fleet"}}
---
` + diffFleet + `status:
  inventory:
    entries: [{id: $NS_api_apps_Deployment, v: v1}, {id: $NS_data__PersistentVolumeClaim, v: v1}, {id: $NS_login__Secret, v: v1}]`)
	pending := func(edits map[string]string, texts ...string) {
		t.Helper()
		files := maps.Clone(diffFleetFiles)
		maps.Copy(files, edits)
		s.publish("gitrepositories", "fleet", "main@sha1:"+strings.Repeat("a", 40), diffPack(t, "", diffFiles(files)))
		s.expect("diff apps --pending", append(texts, "not "+recordings.Canary)...)
	}
	api := func(pairs ...string) map[string]string {
		return map[string]string{"apps/api.yaml": strings.NewReplacer(pairs...).Replace(diffFleetFiles["apps/api.yaml"])}
	}

	pending(nil, "the cluster → main@aaaaaaa", "No differences found.", "Skipped because they are encrypted: apps/login.yaml.")
	edited := strings.ReplaceAll(diffFleet, "$NS", s.namespace)
	s.expectFile("diff", strings.Replace(edited, `"2"`, `"5"`, 1), "the cluster → edited", "~ spec.replicas: 2 → 5")
	pending(api("api:1.0", "api:1.1", "          args: [--serve]\n", ""), "Differences in 1 object.", "- spec.template.spec.containers[api].args[]", "api:1.0 → ")
	pending(api("{app: api}", "{app: other}"), "Deployment ns/api changes spec.selector, which is immutable. The apply will fail")
	s.expectFile("diff", edited+"  force: true\n", "With force, the object is deleted and created again. Nothing serves meanwhile.")
	pending(map[string]string{"apps/data.yaml": "{apiVersion: monitoring.coreos.com/v1, kind: PodMonitor, metadata: {name: api}, spec: {jobLabel: api}}"},
		"PersistentVolumeClaim ns/data is deleted, and its data", "- PersistentVolumeClaim ns/data removed", "+ PodMonitor ns/api added", "not Secret ns/login")
	s.expectFile("diff", strings.Replace(edited, "prune: true", "prune: false", 1), "prune is off", "not is deleted")
	pending(map[string]string{"apps/kustomization.yaml": "{resources: [api.yaml, data.yaml, login.yaml], images: [{name: registry.example.com/api, newTag: v2}]}"},
		"api:1.0 → registry.example.com/api:v2")
	pending(map[string]string{"apps/data.yaml": "kind: ["}, "error: the build failed", "data.yaml")
	pending(api("--serve", "'--to=${UNSET}'"), "args[]: --to=\n", "will refuse Deployment api", "UNSET")

	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the build fetched a remote base") }))
	defer elsewhere.Close()
	pending(map[string]string{"apps/kustomization.yaml": "resources: ['" + elsewhere.URL + "/base.yaml']"}, "error:", "fetches nothing from outside the artifact")

	s.apply(strings.Replace(variables, "first", "second", 1))
	pending(nil, "env[SEAT].value changed (hidden)")
}

func TestDiffPendingLendsNoRightToASourceElsewhere(t *testing.T) {
	t.Parallel()
	r := rig.New(t, rig.Options{})
	ana, elsewhere := lab.User("slack:"+slackfake.Ana), diffShellIn(t)
	elsewhere.apply(`{apiVersion: source.toolkit.fluxcd.io/v1, kind: GitRepository, metadata: {name: fleet}, spec: {interval: 10m, url: "https://example.com/fleet"}}`)
	elsewhere.publish("gitrepositories", "fleet", "main@sha1:0123456789", diffPack(t, "", diffFiles(map[string]string{
		"a.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: plans}, data: {next: a merger}}"})))
	r.Settle(rig.Saw("Kustomization", r.Server.Apply(t, r.Namespace, `{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: apps},
  spec: {interval: 10m, prune: true, sourceRef: {kind: GitRepository, name: fleet, namespace: `+elsewhere.namespace+`}}}`)[0]))
	r.Server.Grant(t, ana, r.Namespace, lab.Rule("kustomizations.kustomize.toolkit.fluxcd.io", "get", "diff"))

	r.Slack.As(slackfake.Ana).Slash(slackfake.Deploys, "diff apps --pending")
	diffExpectInOrder(t, r.Slack.Wait(t, func(m slackfake.Message) bool { return m.OnlyFor != "" }).Text, "may not get gitrepositories", "not a merger")
	r.Server.Grant(t, ana, elsewhere.namespace, lab.Rule("gitrepositories.source.toolkit.fluxcd.io", "get"))
	r.Slack.As(slackfake.Ana).Slash(slackfake.Deploys, "diff apps --pending")
	r.Slack.WaitText(t, "data.next: a merger")
}
