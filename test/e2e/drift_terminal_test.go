package e2e_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"towline/bot/digest"
	"towline/bot/slack"
	"towline/internal/message"
	"towline/internal/snapshot"
	"towline/test/lab"
	"towline/test/lab/recordings"
	"towline/test/lab/replay"
	"towline/test/slackfake"
)

func TestDriftInTheTerminal(t *testing.T) {
	t.Parallel()
	shell := diffShellIn(t)
	replay.New(t, lab.Borrow(t), "drift", replay.Options{Namespace: shell.namespace}).Finish()
	for line, parts := range map[string][]string{
		"drift web":      {"web has drifted", "kubectl-set", "(values hidden)"},
		"drift web json": {`"checked": 1`, `"by": "kubectl-set"`, `"secret": true`, `"state": "missing"`, `"unchecked": []`},
		"digest":         {"Drift in 1 of 1 release.", "!Not checked"},
		"digest json":    {`"suspended": []`, `"incidents": []`, `"slower": []`, `"path": "data.password"`},
	} {
		driftExpect(t, shell.expect(line), append(parts, "!"+recordings.Canary)...)
	}
}

// The stand-in fails the test if a message is past one of Slack's limits.
func TestDriftOfThousandsFitsSlack(t *testing.T) {
	t.Parallel()
	report := digest.NewReport([]string{"prod"})
	for i := range 10_000 {
		ref := snapshot.Ref{Cluster: "prod", Kind: snapshot.HelmRelease, Namespace: "a-team-with-a-long-name", Name: fmt.Sprint("service-", i)}
		field := snapshot.DriftedField{Path: "data.conf", Wanted: strings.Repeat("a", 200), Found: strings.Repeat("b", 200), By: "kubectl-edit"}
		report.Add(snapshot.Drift{Release: ref, Unchecked: []string{fmt.Sprint("reason ", i%50)},
			Objects: []snapshot.DriftedObject{{Kind: "ConfigMap", Name: ref.Name, State: snapshot.DriftChanged, Fields: []snapshot.DriftedField{field}}}})
		item := digest.Item{Object: ref, Text: "for 3d"}
		report.Suspended, report.Incidents, report.Slower = append(report.Suspended, item), append(report.Incidents, item), append(report.Slower, item)
		report.Gone = append(report.Gone, ref)
	}
	workspace := slackfake.New(t, slackfake.Options{Speedup: slackfake.Unhurried})
	client, place := slack.New(workspace.ClientOptions()), message.Place{Channel: slackfake.Deploys}
	for i, document := range report.Scheduled("daily", "/flux", time.Now(), time.Now()) {
		posted, err := client.Post(t.Context(), place, fmt.Sprint(i), document)
		lab.Must(t, err)
		place.Thread = posted.ID
	}
	sent := workspace.BotMessages()
	if len(sent) != 3 || sent[2].File == nil {
		t.Fatalf("want a summary, a reply and a file: %.3000s", workspace.Transcript())
	}
	driftExpect(t, sent[0].Text, "Drift in 10000 of 10000 releases.", "and 9995 more")
	driftExpect(t, sent[1].Text, "Drifted", "Not checked", "and 9990 more", "More is in the attachment")
	driftExpect(t, sent[2].File.Content, "Not checked", "data.conf was changed by kubectl-edit")
}
