package cluster_test

import (
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/client-go/rest"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"towline/k8s/cluster"
	"towline/test/lab"
)

func TestEachWayOfNotConnectingNamesItsCure(t *testing.T) {
	server := lab.New(t, lab.Options{WithoutFlux: true, WithoutTowline: true})
	t.Setenv("KUBERNETES_SERVICE_HOST", "")
	t.Setenv("KUBECONFIG", filepath.Join(t.TempDir(), "none"))
	good := lab.Kubeconfig(t, server.Login(t, "nobody"))
	garbage := filepath.Join(t.TempDir(), "garbage")
	lab.Must(t, os.WriteFile(garbage, []byte("clusters: {"), 0o600))
	stranger := httptest.NewTLSServer(nil)
	defer stranger.Close()
	closed := "http://" + lab.FreeAddress(t)
	with := func(change func(*rest.Config)) string {
		config := rest.AnonymousClientConfig(server.Config)
		config.BearerToken = "expired"
		change(config)
		return lab.Kubeconfig(t, config)
	}

	for _, c := range []struct{ path, context, want string }{
		{good, "", ""},
		{"", "", "name one with $KUBECONFIG or --kubeconfig"},
		{good + ".missing", "", ".missing does not exist"},
		{garbage, "", "cannot be read"},
		{good, "prod", `no context "prod"; it has lab`},
		{with(func(*rest.Config) {}), "", "rejects the credentials"},
		{with(func(c *rest.Config) { c.Host = closed }), "", "cannot reach cluster prod at " + closed},
		{with(func(c *rest.Config) { c.Host = stranger.URL }), "", "is not trusted"},
	} {
		connection, _, err := cluster.Open("prod", c.path, c.context)
		if err == nil {
			err = connection.Reach(t.Context())
		}
		if (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}

	plugin := rest.AnonymousClientConfig(server.Config)
	plugin.ExecProvider = &clientcmdapi.ExecConfig{
		APIVersion: "client.authentication.k8s.io/v1", Command: filepath.Join(t.TempDir(), "login"), InteractiveMode: clientcmdapi.NeverExecInteractiveMode,
	}
	if err := lab.Connect(t, plugin).Reach(t.Context()); err == nil || !strings.Contains(err.Error(), "the login for cluster lab") {
		t.Errorf("got %v", err)
	}
}
