package lab

import (
	"path/filepath"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/envtest"
)

// InstallFlux installs the CRDs of Flux on a server that started without them.
func (s *Server) InstallFlux(t T) {
	t.Helper()
	Must(t, s.installCRDs(Options{WithoutTowline: true}))
}

// InstallTowline installs Towline's CRDs on a server that started without them.
func (s *Server) InstallTowline(t T) {
	t.Helper()
	Must(t, s.installCRDs(Options{WithoutFlux: true}))
}

func (s *Server) installCRDs(options Options) error {
	paths := []string{filepath.Join(Root, "test", "lab", "crds")}
	if !options.WithoutFlux {
		generated, _ := filepath.Glob(filepath.Join(cacheDir, "flux-crds", "*.yaml"))
		if len(generated) == 0 {
			return missing("CRDs of Flux")
		}
		paths = append(paths, generated...)
	}
	if !options.WithoutTowline {
		paths = append(paths, filepath.Join(Root, "charts", "towline", "crds"))
	}
	_, err := envtest.InstallCRDs(s.Config, envtest.CRDInstallOptions{
		Paths: paths, ErrorIfPathMissing: true, MaxTime: Patience, PollInterval: 50 * time.Millisecond,
	})
	return err
}
