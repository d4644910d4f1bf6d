package e2e_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"towline/test/lab"
	"towline/test/lab/chart"
	"towline/test/lab/recordings"
	"towline/test/rig"
	"towline/test/slackfake"
)

// driftAsk gives a slash command, and returns the answer.
func driftAsk(t *testing.T, r *rig.Rig, user, command string) string {
	t.Helper()
	before := len(r.Slack.BotMessages())
	r.Slack.As(user).Slash(slackfake.Deploys, command)
	r.Slack.WaitUntil(t, "an answer to "+command, func() bool { return len(r.Slack.BotMessages()) > before })
	answer := r.Slack.BotMessages()[before]
	if answer.OnlyFor != user {
		t.Errorf("others can read the answer to %s", command)
	}
	return answer.Text
}

func driftExpect(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if absent, negated := strings.CutPrefix(part, "!"); strings.Contains(text, absent) == negated {
			t.Errorf("want %q of:\n%s", part, text)
		}
	}
}

func TestDriftAgreesWithTheRecordedController(t *testing.T) {
	t.Parallel()
	r := rig.New(t, rig.Options{Mode: chart.ReadOnly})
	for _, resource := range []string{"deployments.apps", "services", "configmaps", "secrets", "helmreleases.helm.toolkit.fluxcd.io"} {
		for _, verb := range []string{"create", "update", "patch", "delete"} {
			if r.Server.Allowed(t, r.Install.User(), verb, resource, r.Namespace) {
				t.Fatalf("the bot may %s %s", verb, resource)
			}
		}
	}
	r.Server.Grant(t, lab.User("slack:"+slackfake.Ana), r.Namespace, lab.Rule("helmreleases.helm.toolkit.fluxcd.io", "get", "diff"))
	objectsIn := func(text string) []string {
		var kinds []string
		for _, match := range regexp.MustCompile(`(?m)^(\w+)[ /]`+r.Namespace+`/web\b`).FindAllStringSubmatch(text, -1) {
			kinds = append(kinds, match[1])
		}
		return slices.Sorted(slices.Values(kinds))
	}
	agree := func(objects int) string {
		t.Helper()
		var release helmv2.HelmRelease
		lab.Must(t, r.Server.Client.Get(t.Context(), client.ObjectKey{Namespace: r.Namespace, Name: "web"}, &release))
		flux, answer := objectsIn(meta.FindStatusCondition(release.Status.Conditions, "Drifted").Message), driftAsk(t, r, slackfake.Ana, "drift web")
		if len(flux) != objects || !slices.Equal(objectsIn(answer), flux) {
			t.Fatalf("Flux found drift in %q, and Towline says:\n%s", flux, answer)
		}
		return answer
	}
	player := r.Play("drift", true)
	player.Until("changes that are not drift")
	driftExpect(t, agree(0), "web has no drift", "Compared 4 objects")
	player.Until("real drift")
	driftExpect(t, agree(0), "web has no drift", "Compared 4 objects")
	player.Finish()
	driftExpect(t, agree(4), "containers[web].image was changed by kubectl-set", "web:1.0, found registry.example.com/web:hotfix",
		"data.timeout was removed by an unknown tool: wanted 30s", "data.password was changed by kubectl-patch", "(values hidden)", "is missing")
	driftExpect(t, driftAsk(t, r, slackfake.Ana, "drift"), "Drift in 1 of 1 release.", "kubectl-set")
	driftExpect(t, driftAsk(t, r, slackfake.Ben, "drift "+r.Namespace+"/web"), "⛔", "!kubectl-set")
	for _, request := range r.Slack.Requests() {
		driftExpect(t, request.Body, "!"+recordings.Canary)
	}
	driftExpect(t, r.Log(), "!"+recordings.Canary)
}
