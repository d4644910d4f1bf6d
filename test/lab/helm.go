package lab

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"strings"
)

// Helm runs the real helm against this server, as an administrator, and returns what it printed.
func (s *Server) Helm(t T, stdin string, arguments ...string) (string, error) {
	t.Helper()
	command := exec.CommandContext(t.Context(), Tool(t, "helm"), arguments...)
	// None of the user's own Helm settings, which could name another cluster.
	command.Env = []string{"KUBECONFIG=" + Kubeconfig(t, s.Config), "HOME=" + s.dir, "PATH=" + os.Getenv("PATH")}
	var complaints bytes.Buffer
	command.Stdin, command.Stderr = strings.NewReader(stdin), &complaints
	output, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("helm %s: %w: %s", arguments[0], err, &complaints)
	}
	return string(output), nil
}
