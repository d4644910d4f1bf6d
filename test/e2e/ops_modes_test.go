package e2e_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"

	"towline/config"
	"towline/test/lab"
	"towline/test/lab/chart"
	"towline/test/lab/fluxfake"
	"towline/test/rig"
	"towline/test/slackfake"
)

// TestEachInstallModeWorksWithinItsRights takes one incident from its card to its recovery, and gives commands on the
// way. The API server's audit log must hold no refusal, so a missing right fails even where Towline would cope.
func TestEachInstallModeWorksWithinItsRights(t *testing.T) {
	t.Parallel()
	answers := [][2]string{
		{"status", "is stalled"},
		{"status web", "stalled"},
		{"why web", "timed out"},
		{"history web", "baseline"},
		{"diff web", "web:broken"},
		{"drift web", "no drift"},
		{"digest", "Summary"},
		{"whoami", "slack:"},
	}
	for mode, lacks := range map[chart.Mode]map[string]string{
		chart.Default:    nil,
		chart.Namespaced: {"status elsewhere/web": "watch.namespaces", "reset hr/elsewhere/web": "watch.namespaces"},
		chart.Remote:     nil,
		chart.ReadOnly:   {"reset web": "read-only", "suspend web because": "read-only", "snooze web 1h": "read-only"},
		chart.NoSecrets:  {"diff web": "watch.secrets", "drift web": "watch.secrets"},
	} {
		t.Run(string(mode), func(t *testing.T) {
			t.Parallel()
			r, account := opsRig(t, mode)
			flux, cluster := fluxfake.New(t, lab.Borrow(t), r.Clock), r.Config.Cluster
			if mode == chart.Remote {
				cluster = r.Config.Clusters[0].Name
			}
			pass := func(duration time.Duration) {
				r.See(cluster, flux.Drain())
				r.Pass(duration)
			}
			web := flux.Install(fluxfake.Spec{Namespace: r.Namespace, Name: "web"})
			flux.Source(r.Namespace)
			pass(0)
			web.Upgrade("registry.example.com/web:broken")
			pass(10 * time.Second)
			web.Fail("")
			pass(5 * time.Second)
			r.ExpectCard(0, "web is stalled", "old version")

			for _, answer := range answers {
				if _, lacking := lacks[answer[0]]; !lacking {
					opsAsk(t, r, answer[0], answer[1])
				}
			}
			for command, reason := range lacks {
				opsAsk(t, r, command, reason)
			}
			if mode == chart.ReadOnly {
				web.Upgrade("registry.example.com/web:mended")
			} else {
				r.Slack.As(opsOperator).Reply(r.Slack.Threads()[0].Message, "reset")
				lab.Eventually(t, "the reset", web.Handle)
			}
			pass(5 * time.Second)
			web.Succeed()
			pass(5 * time.Second)
			r.ExpectCard(0, "web has recovered")

			r.Stop()
			calls := lab.Borrow(t).Audit(t, account).Drain()
			for _, call := range calls {
				if call.Status == http.StatusForbidden && !strings.Contains(call.URI, "/helmrepositories/towline-") { // the lab's probe of the policy
					t.Errorf("the chart does not allow %s %s", call.Verb, call.URI)
				}
			}
			if len(calls) == 0 {
				t.Error("the audit log has none of the account's requests")
			}
		})
	}
}

// opsOperator is nobody whom other tests use, since its binding outlives the test.
const opsOperator = "U0OPERATOR"

// opsRig gives the operator the chart's role for operators, and returns the account that watches the rig's namespace.
func opsRig(t *testing.T, mode chart.Mode) (*rig.Rig, rbacv1.Subject) {
	server := lab.Borrow(t)
	namespace := server.Namespace(t)
	options := rig.Options{Mode: mode, Namespaces: []string{namespace}, Stopped: true}
	var install chart.Install
	if mode == chart.Remote {
		install = chart.Apply(t, server, chart.Options{Mode: chart.Remote})
		options.Mode, options.Server = chart.Default, lab.New(t, lab.Options{})
		options.Configure = func(c *config.Config) {
			c.Clusters = []config.Cluster{{Name: "far", Kubeconfig: lab.Kubeconfig(t, install.Account)}}
		}
	}
	r := rig.New(t, options)
	if mode != chart.Remote {
		install = r.Install
	}
	server.Apply(t, namespace, `
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: operators}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: `+install.Name+`-operator}
subjects: [{kind: User, apiGroup: rbac.authorization.k8s.io, name: "slack:`+opsOperator+`"}]`)
	server.Grant(t, lab.User("later"), namespace) // once this holds, so does the binding
	r.Slack.SetUser(slackfake.User{ID: opsOperator, Name: "operator"})
	r.Start()
	return r, install.User()
}

// opsAsk gives a slash command, and checks its first answer.
func opsAsk(t *testing.T, r *rig.Rig, command, want string) {
	t.Helper()
	before := len(r.Slack.BotMessages())
	r.Slack.As(opsOperator).Slash(slackfake.Deploys, strings.Replace(command, " web", " "+r.Namespace+"/web", 1))
	r.Slack.WaitUntil(t, "an answer to "+command, func() bool { return len(r.Slack.BotMessages()) > before })
	if answer := r.Slack.BotMessages()[before].Text; !strings.Contains(answer, want) {
		t.Errorf("%s: want %q in:\n%s", command, want, answer)
	}
}
