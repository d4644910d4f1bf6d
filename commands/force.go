package commands

import (
	"context"

	"towline/internal/snapshot"
)

// Force makes Flux run one Helm upgrade whatever the release's state.
func Force(a Actions) Command {
	return Command{
		Name: "force", Summary: "Run one Helm upgrade, even if nothing changed or Flux has given up.",
		Help:     "Hooks run and a new revision is made. It asks first in the same cases as reset.",
		Examples: []string{"force apps/web", "reconcile helmrelease web -n apps --force"},
		Flags:    []Flag{withSourceFlag, timeoutFlag},
		Kinds:    []snapshot.Kind{snapshot.HelmRelease}, Right: Act("force"),
		Check: func(ctx context.Context, call *Call) ([]string, error) {
			if err := a.checkRetry(ctx, call, call.Object); err != nil {
				return nil, err
			}
			return a.guardRetry(ctx, call), nil
		},
		Run: func(ctx context.Context, call *Call) error {
			return a.request(ctx, call, "Forced", snapshot.ForceAtAnnotation)
		},
		Follow: a.follow,
	}
}
