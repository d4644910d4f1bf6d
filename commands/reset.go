package commands

import (
	"cmp"
	"context"
	"fmt"

	"towline/internal/snapshot"
)

// Reset makes Flux try a HelmRelease again.
func Reset(a Actions) Command {
	return Command{
		Name: "reset", Summary: "Clear a HelmRelease's failure count, so that Flux tries again.",
		Help: "It explains instead where Flux would lose the request, and asks first where another failure would uninstall " +
			"the release or roll back its data. In a thread that holds several failed releases, it resets each.",
		Examples: []string{"reset", "reset db/postgres", "reconcile helmrelease web -n apps --reset"},
		Flags:    []Flag{withSourceFlag, timeoutFlag},
		Kinds:    []snapshot.Kind{snapshot.HelmRelease}, Right: Act("reset"),
		Reach: Thread, Suits: func(release *snapshot.Object) bool { return failed(release) && blockedReason(release) == "" },
		Check: func(ctx context.Context, call *Call) (risks []string, err error) {
			if call.Way == Button && call.Object.Condition(snapshot.Ready).True() {
				return nil, fmt.Errorf("%s is Ready by now, so that button did nothing", call.describe(call.Object.Ref))
			}
			// Two people on call, or one tired thumb, click the same button.
			if call.Way == Button && len(call.Targets) == 1 && resetUnderWay(call.Object) {
				return nil, fmt.Errorf("a reset of %s is already under way, so I sent no second one", call.describe(call.Object.Ref))
			}
			for _, release := range call.Targets {
				if err := a.checkRetry(ctx, call, release); err != nil {
					return nil, err
				}
				// A reset starts no action on a release that is in order.
				if !release.Condition(snapshot.Ready).True() {
					risks = append(risks, a.stakes(ctx, call, release)...)
				}
			}
			return risks, nil
		},
		Run: func(ctx context.Context, call *Call) error {
			return a.request(ctx, call, "Reset", snapshot.ResetAtAnnotation)
		},
		Follow: a.follow,
	}
}

func resetUnderWay(release *snapshot.Object) bool {
	token := release.Annotations[snapshot.RequestedAtAnnotation]
	return token != "" && token == release.Annotations[snapshot.ResetAtAnnotation] && token != release.Handled.Reconcile
}

// blockedReason says what keeps Flux from getting as far as a reset or a force, by a release's own status.
func blockedReason(release *snapshot.Object) string {
	ready := release.Condition(snapshot.Ready)
	if !ready.False() {
		return ""
	}
	switch ready.Reason {
	case "DependencyNotReady":
		return "waits for a dependency"
	case "SourceNotReady", "ArtifactFailed", "ChartMutateError":
		return "cannot get its chart from its source"
	case "ValuesError":
		return "cannot read its values"
	case "AccessDenied", "InvalidCELExpression", "RESTClientError":
		return "has a fault in its spec (" + ready.Reason + ")"
	default:
		return ""
	}
}

// checkRetry declines a reset or a force that Flux would mark as handled without acting on it.
func (a Actions) checkRetry(ctx context.Context, call *Call, release *snapshot.Object) error {
	if err := cmp.Or(call.staleButton(), a.checkRequest(ctx, call, release)); err != nil {
		return err
	}
	blocked := blockedReason(release)
	// In a batch, following tells of the few that turn out to be blocked.
	if blocked == "" && len(call.Targets) == 1 {
		blocked = a.blockedAhead(ctx, call, release)
	}
	if blocked == "" {
		return nil
	}
	return detailed{
		error: fmt.Errorf("%s %s, so Flux would lose a %s, and I sent none. Mend that first. Flux then looks again by itself, or at once after a reconcile",
			call.describe(release.Ref), blocked, call.command.Name),
		sections: a.evidence(ctx, call, release, blockedReason(release) != ""),
	}
}

// blockedAhead finds a block that a stalled release has not run into yet, since Flux no longer looks at it. What
// cannot be read is no ground for declining.
func (a Actions) blockedAhead(ctx context.Context, call *Call, release *snapshot.Object) string {
	gates, _ := a.Flux.ReadyGates(ctx, release.Ref)
	for _, ref := range gates {
		if gate, err := call.runner.Objects.Get(ctx, ref); err == nil && !gate.Condition(snapshot.Ready).True() {
			return "waits for " + call.nameIfVisible(ctx, ref, "a dependency") + ", which is not ready"
		}
	}
	if release.Source.IsZero() || call.Has(withSourceFlag.Name) {
		return ""
	}
	source, err := call.runner.Objects.Get(ctx, release.Source)
	if err == nil && source.Artifact != nil &&
		(source.Condition(snapshot.Stalled).True() || source.Artifact.Revision == "" && source.Condition(snapshot.Ready).False()) {
		return "cannot get its chart from " + call.nameIfVisible(ctx, source.Ref, "its source")
	}
	return ""
}

func (c *Call) nameIfVisible(ctx context.Context, ref snapshot.Ref, otherwise string) string {
	if c.MayGet(ctx, ref) {
		return ref.String()
	}
	return otherwise
}
