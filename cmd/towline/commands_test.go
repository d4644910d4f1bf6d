package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"towline/bot/app"
	"towline/commands"
	"towline/config"
	"towline/internal/generated"
	"towline/internal/snapshot"
	"towline/k8s/store"
	"towline/test/lab"
	"towline/test/lab/chart"
	"towline/test/lab/fluxfake"
)

//go:generate go test . -run TestTheManualListsEveryCommand -update
var update = flag.Bool("update", false, "rewrite the tables in docs/commands.md")

// asProgram makes the test binary run main, which spares a test the linking of a second one.
const asProgram = "TOWLINE_TEST_AS_PROGRAM"

func TestMain(m *testing.M) {
	if os.Getenv(asProgram) != "" {
		main()
	}
	lab.Main(m)
}

// shell runs towline as a process, with one person's kubeconfig.
type shell struct {
	t          *testing.T
	kubeconfig string
	// meanwhile plays Flux's part.
	meanwhile func()
}

func (s shell) run(args ...string) outcome {
	s.t.Helper()
	var stdout, stderr strings.Builder
	process := exec.CommandContext(s.t.Context(), os.Args[0], args...)
	process.Env, process.Stdout, process.Stderr = []string{asProgram + "=1", "KUBECONFIG=" + s.kubeconfig}, &stdout, &stderr
	ended := make(chan error, 1)
	go func() { ended <- process.Run() }()
	lab.Eventually(s.t, "towline to end", func() bool {
		s.meanwhile()
		return len(ended) > 0
	})
	got := outcome{process.ProcessState.ExitCode(), stdout.String(), stderr.String()}
	s.t.Logf("$ towline %s\n%s%s[%d]", strings.Join(args, " "), got.stdout, got.stderr, got.status)
	return got
}

func (s shell) expect(line string, status int, texts ...string) outcome {
	s.t.Helper()
	got := s.run(strings.Fields(line)...)
	lacking := slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(got.stdout+got.stderr, text) })
	if got.status != status || lacking || strings.Count(got.stderr, "\n") > 1 {
		s.t.Errorf("%s: want status %d, at most one line of error, and %q", line, status, texts)
	}
	return got
}

func decode[T any](t *testing.T, got outcome) (value T) {
	t.Helper()
	lab.Must(t, json.Unmarshal([]byte(got.stdout), &value))
	return value
}

func TestCommandsInTheTerminal(t *testing.T) {
	server := lab.Shared(t)
	for _, namespace := range []string{"apps", "staging", "flux-system"} {
		server.EnsureNamespace(t, namespace)
	}
	chart.Apply(t, server, chart.Options{Namespace: "flux-system", Values: "config: {cluster: prod-eu}"})
	flux := fluxfake.New(t, server, clock.RealClock{})
	flux.Install(fluxfake.Spec{Namespace: "staging", Name: "web"})
	web := flux.Install(fluxfake.Spec{Namespace: "apps", Name: "web"})
	risky := flux.Install(fluxfake.Spec{Namespace: "apps", Name: "risky", Edit: func(r *helmv2.HelmRelease) {
		r.Spec.Upgrade = &helmv2.Upgrade{Remediation: &helmv2.UpgradeRemediation{Strategy: new(helmv2.UninstallRemediationStrategy), Retries: 1}}
	}})
	for _, release := range []*fluxfake.Release{web, risky} {
		release.Upgrade("registry.example.com/broken:2")
		release.Fail("")
	}
	login := func(name, namespace, resource string, verbs ...string) shell {
		server.Grant(t, lab.User(name), namespace, lab.Rule(resource, verbs...))
		return shell{t, lab.Kubeconfig(t, server.Login(t, name)), func() {}}
	}
	const releases = "helmreleases.helm.toolkit.fluxcd.io"
	admin, viewer, narrow := login("root", "", "*.*", "*"), login("vic", "apps", releases, "get", "list"), login("nat", "apps", releases, "get", "reset")

	admin.expect("status", 0, "apps/web is stalled", "apps/risky")
	if report := decode[commands.StatusReport](t, admin.expect("status -n staging --context lab -o json", 0)); report.Ready != 1 || len(report.Objects) > 0 {
		t.Errorf("got %+v", report)
	}
	admin.expect("status --context nowhere", 1, "nowhere")
	admin.expect("status --cluster prod-us", 2, "--context")
	admin.expect("reset web", 2, "HelmRelease/apps/web", "HelmRelease/staging/web")
	admin.expect("reset apps/wbe", 2, "Did you mean HelmRelease/apps/web?")
	admin.expect("rset apps/web", 2, `did you mean "reset"?`)
	admin.expect("reset", 2, "Say what to run reset on")
	admin.expect("reset apps/web --timeout 5", 2, "5")
	admin.expect("reset apps/risky", 1, "--yes", "Flux will uninstall it")
	if got := admin.run("__complete", "reset", "-n", "apps", ""); !strings.HasPrefix(got.stdout, "risky\nweb\n:") {
		t.Errorf("completion gave %q", got.stdout)
	}
	viewer.expect("status web -n apps", 0, "web is stalled")
	viewer.expect("status", 1, "name yours with -n")
	server.Grant(t, lab.User("vic"), "default", lab.Rule(releases, "list"))
	viewer.expect("status", 0, "looked only in the namespace default")
	viewer.expect("reset apps/web", 1, "forbidden")
	narrow.expect("status apps/web", 0, "web is stalled")
	narrow.expect("reset apps/web", 1, "forbidden")
	narrow.expect("whoami -n apps", 0, "You are nat", "get")
	for _, name := range []string{"web", "risky"} {
		var release helmv2.HelmRelease
		lab.Must(t, server.Client.Get(t.Context(), client.ObjectKey{Namespace: "apps", Name: name}, &release))
		if token := release.Annotations[snapshot.RequestedAtAnnotation]; token != "" {
			t.Errorf("%s got the request %s", name, token)
		}
	}

	admin.meanwhile = func() {
		if web.Handle() {
			web.Succeed()
		}
		if risky.Handle() {
			risky.Fail("no room")
		}
	}
	if got := decode[commands.Outcome](t, admin.expect("reconcile helmrelease web -n apps --reset -o json", 0)); !*got.Results[0].Ready || got.Results[0].Cluster != "prod-eu" {
		t.Errorf("got %+v", got)
	}
	admin.expect("reset apps/risky --yes", 1, "Flux will not try again", "no room")
	admin.expect("reconcile staging/web --timeout 1s", 1, "has not picked up")
	admin.expect("suspend staging/web --for 2h new certificates", 0, "suspended by root", "new certificates")
	admin.expect("resume apps/web", 1, "is not suspended")
	if got := decode[commands.Outcome](t, admin.expect("snooze 1h -n apps -o json", 0)); len(got.Results) != 1 {
		t.Errorf("got %+v", got)
	}
	silences, err := store.New(server.Connection, "flux-system").Silences.List(t.Context(), "")
	if err != nil || len(silences) != 1 || silences[0].Spec.Scope.Cluster != "prod-eu" {
		t.Errorf("the bot would not find its cluster in %+v, %v", silences, err)
	}
	admin.expect("audit -n apps", 0, "root: reset on HelmRelease apps/web, done", "apps/risky, failed")
}

func TestEveryExampleParses(t *testing.T) {
	all := app.Commands()
	runner := commands.Runner{Commands: all}
	for _, command := range all {
		for _, example := range command.Examples {
			if !runner.IsCommand(example) {
				t.Errorf("%q would be taken for conversation", example)
			}
		}
		if command.Right.Acts() != slices.Contains(config.ApprovableCommands, command.Name) {
			t.Errorf("config.ApprovableCommands is wrong about %s", command.Name)
		}
	}
}

func TestTheManualListsEveryCommand(t *testing.T) {
	list, flags := "| Command | What it does | Needs |\n|---|---|---|\n", "| Flag | Of | Meaning |\n|---|---|---|\n"
	var distinct []commands.Flag
	takers := map[commands.Flag][]string{}
	for _, command := range app.Commands() {
		summary := command.Summary
		if command.ChatOnly {
			summary += " Chat only."
		}
		list += fmt.Sprintf("| `%s` | %s | %s |\n", command.Usage(), summary, command.Right)
		for _, option := range command.Flags {
			if takers[option] == nil {
				distinct = append(distinct, option)
			}
			takers[option] = append(takers[option], command.Name)
		}
	}
	for _, option := range distinct {
		flags += fmt.Sprintf("| `%s` | %s | %s |\n", strings.TrimSpace("--"+option.Name+" "+option.Value), strings.Join(takers[option], ", "), option.Help)
	}
	lab.Must(t, generated.Section("../../docs/commands.md", "commands", list, *update))
	lab.Must(t, generated.Section("../../docs/commands.md", "flags", flags, *update))
}
