package e2e_test

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"towline/k8s/render"
	"towline/test/lab"
)

func TestDiffFetchesArtifactsThroughTheAPIServer(t *testing.T) {
	t.Parallel()
	server := lab.Borrow(t)
	namespace, archive := server.Namespace(t), "the archive"
	files := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/helmchart/web.tgz" {
			fmt.Fprint(w, archive)
		}
	}))
	defer files.Close()
	server.Apply(t, namespace, "{apiVersion: v1, kind: Service, metadata: {name: source-controller}, spec: {ports: [{name: http, port: 80}]}}")
	// No controller runs, so the Writer stands in for those that would give the Service its pod.
	for _, object := range lab.Parse(t, fmt.Sprintf(`
{apiVersion: v1, kind: Pod, metadata: {name: files, namespace: %[1]s}, status: {podIP: 127.0.0.1, podIPs: [{ip: 127.0.0.1}]}}
---
{apiVersion: v1, kind: Endpoints, metadata: {name: source-controller, namespace: %[1]s},
  subsets: [{ports: [{name: http, port: %[2]d}], addresses: [{ip: 127.0.0.1, targetRef: {kind: Pod, name: files, namespace: %[1]s}}]}]}`,
		namespace, files.Listener.Addr().(*net.TCPAddr).Port)) {
		server.Writer(t).Put(object)
	}
	source := lab.Parse(t, fmt.Sprintf(`{apiVersion: source.toolkit.fluxcd.io/v1, kind: HelmChart, metadata: {name: web}, status: {artifact:
  {digest: "sha256:%x", url: "http://source-controller.%s.svc.cluster.local./helmchart/web.tgz"}}}`, sha256.Sum256([]byte(archive)), namespace))[0]

	dials := 0
	cutOff := &http.Client{Transport: &http.Transport{DialContext: func(context.Context, string, string) (net.Conn, error) {
		dials++
		return nil, errors.New("dropped by a network policy")
	}}}
	renderer := render.Renderer{Conn: lab.Connect(t, server.Login(t, namespace)), Client: cutOff}
	if _, err := renderer.Download(t.Context(), source); err == nil || !strings.Contains(err.Error(), "get on services/proxy in "+namespace) {
		t.Errorf("without the right, the error is %v", err)
	}
	rule := lab.Rule("services/proxy", "get")
	rule.ResourceNames = []string{"http:source-controller:80"} // as the chart grants it
	server.Grant(t, lab.User(namespace), namespace, rule)
	for _, renderer.Remote = range []bool{false, true} {
		if artifact, err := renderer.Download(t.Context(), source); err != nil || string(artifact.Archive) != archive {
			t.Errorf("got %q, %v", artifact.Archive, err)
		}
	}
	if dials != 2 {
		t.Errorf("dialled %d times, want twice: another cluster's Service is never dialled", dials)
	}
}
