package lab

import (
	"bufio"
	"encoding/json"
	"io"
	"os"
	"path/filepath"

	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
)

const auditPolicy = `
apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived, ResponseStarted]
rules: [{level: Metadata, userGroups: ["system:serviceaccounts"]}]`

func (s *Server) auditLog() string { return filepath.Join(s.dir, "audit.log") }

func (s *Server) configureAudit(server *envtest.APIServer) error {
	policy := filepath.Join(s.dir, "audit.yaml")
	server.Configure().Set("audit-policy-file", policy).Set("audit-log-path", s.auditLog()).Set("audit-log-maxsize", "10000")
	return os.WriteFile(policy, []byte(auditPolicy), 0o600)
}

// Call is a request that the API server has finished with.
type Call struct {
	Verb, Resource, URI string
	Status              int
}

// Audit reads one ServiceAccount's requests from the API server's audit log.
type Audit struct {
	t      T
	user   string
	path   string
	offset int64
}

// Audit starts at the account's first request.
func (s *Server) Audit(t T, account rbacv1.Subject) *Audit {
	return &Audit{t: t, user: account.Name, path: s.auditLog()}
}

// Drain returns the requests that ended since the last call.
func (a *Audit) Drain() (calls []Call) {
	a.t.Helper()
	file, err := os.Open(a.path)
	Must(a.t, err)
	defer file.Close()
	_, err = file.Seek(a.offset, io.SeekStart)
	Must(a.t, err)
	for lines := bufio.NewReader(file); ; {
		line, err := lines.ReadBytes('\n')
		if err != nil {
			return calls // a line that is still being written is read next time
		}
		a.offset += int64(len(line))
		var event struct {
			Verb, RequestURI string
			User             struct{ Username string }
			ObjectRef        struct{ Resource string }
			ResponseStatus   struct{ Code int }
		}
		Must(a.t, json.Unmarshal(line, &event))
		if event.User.Username == a.user {
			calls = append(calls, Call{event.Verb, event.ObjectRef.Resource, event.RequestURI, event.ResponseStatus.Code})
		}
	}
}
