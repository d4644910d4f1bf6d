package commands

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"towline/internal/message"
	"towline/internal/snapshot"
)

// longestPause bounds a timed suspension or a snooze.
const longestPause = 90 * 24 * time.Hour

// Suspend stops Flux from reconciling an object.
func Suspend(a Actions) Command {
	return Command{
		Name: "suspend", Summary: "Stop Flux from touching an object, for a time or until resume.",
		Help: "Who and why are noted on the object. With --for, the bot resumes it by itself. A resume retries a release, " +
			"so a timed suspension asks first in the same cases as reset.",
		Examples: []string{`suspend --for 2h "migrating the database"`, "suspend apps/web waiting for the fix"},
		Flags:    []Flag{forFlag}, Args: Args{Accept: durationArg, Max: 1, Reason: true},
		Kinds: fluxKinds, Right: Act("suspend"),
		Check: a.checkSuspend, Run: a.suspend,
	}
}

func (a Actions) checkSuspend(ctx context.Context, call *Call) ([]string, error) {
	object := call.Object
	length, err := call.duration(forFlag.Name, longestPause)
	if err != nil || length == 0 {
		return nil, err
	}
	// Bringing forward the end of someone's suspension is a resume.
	if end := object.Suspension().Until; object.Suspended && (end.IsZero() || end.After(call.Now.Add(length))) {
		call.implied = append(call.implied, deed{"resume", object.Ref})
		deed := "shorten the suspension of " + call.describe(object.Ref)
		if err := call.rights.require(ctx, deed, Act("resume").questions(object)...); err != nil {
			return nil, err
		}
	}
	risks := a.guardRetry(ctx, call)
	for i := range risks {
		risks[i] = "The resume after " + message.Duration(length) + " retries the release, with nobody watching. " + risks[i]
	}
	return risks, nil
}

func (a Actions) suspend(ctx context.Context, call *Call) error {
	object := call.Object
	length, _ := call.duration(forFlag.Name, longestPause) // Check has read it
	suspension := snapshot.Suspension{By: call.Asker.Name, Reason: call.Reason, At: call.Now}
	text := call.credit("Suspended") + " Flux leaves it alone until someone resumes it."
	if length > 0 {
		suspension.Until = call.Now.Add(length)
		text = call.credit("Suspended") + " Flux leaves it alone " + until(suspension.Until, call.Now) + ". The bot then resumes it."
	}
	document := message.Document{Tone: message.Quiet, Text: text}
	// The patch takes the field over, so its owner has to be read first.
	a.warnOfGit(ctx, object, &document, "resume")
	if err := a.Flux.Suspend(ctx, object.Ref, suspension); err != nil {
		return err
	}
	if action, running := object.RunningAction(); running {
		document.Sections = append(document.Sections, message.Section{Text: "The " + action.Name + " that is running now will still finish."})
	}
	if call.Reason != "" {
		document.Sections = append(document.Sections, message.Section{Facts: []snapshot.Fact{{Label: "Reason", Text: call.Reason}}})
	}
	call.done(ctx, document)
	return nil
}

// warnOfGit adds a warning if what applies an object will put spec.suspend back.
func (a Actions) warnOfGit(ctx context.Context, object *snapshot.Object, document *message.Document, undoing string) {
	if set, _ := a.Flux.GitSetsSuspend(ctx, object.Ref); !set || object.Suspended == (undoing == "resume") {
		return
	}
	applier := "Flux"
	if !object.Owner.IsZero() {
		applier = object.Owner.String()
	}
	document.Tone = message.Warning
	document.Sections = append(document.Sections, message.Section{Text: fmt.Sprintf(
		"Git will undo this: it sets spec.suspend, so %s will %s it again on its next pass. Change the field in Git.", applier, undoing)})
}

// Resume lets Flux reconcile a suspended object again.
func Resume(a Actions) Command {
	return Command{
		Name: "resume", Summary: "Let Flux reconcile a suspended object again.",
		Help:     "A resume also retries a stalled release, so it asks first in the same cases as reset.",
		Examples: []string{"resume", "resume apps/web"},
		Flags:    []Flag{timeoutFlag},
		Kinds:    fluxKinds, Right: Act("resume"),
		Check: func(ctx context.Context, call *Call) ([]string, error) {
			if _, err := call.duration(timeoutFlag.Name, 24*time.Hour); err != nil || !call.Object.Suspended {
				return nil, cmp.Or(err, fmt.Errorf("%s is not suspended, so I did nothing", call.describe(call.Object.Ref)))
			}
			return a.guardRetry(ctx, call), nil
		},
		Run: func(ctx context.Context, call *Call) error {
			document := message.Document{Tone: message.Working, Text: call.credit("Resumed") + " " + a.outlook(ctx, call)}
			a.warnOfGit(ctx, call.Object, &document, "suspend")
			if err := a.Flux.Resume(ctx, call.Object.Ref, call.token()); err != nil {
				return err
			}
			_ = call.Reply(ctx, document) // the action stands, whether or not its answer arrives
			return nil
		},
		Follow: a.follow,
	}
}
