// Package commands holds what people can ask of Towline. A command is written once, and serves the slash command, a
// thread reply, a button and the terminal. The Runner parses it, finds its target and checks its right before it runs.
package commands

import (
	"context"
	"slices"

	"towline/internal/snapshot"
)

// Command declares one command.
type Command struct {
	Name    string
	Aliases []string
	// Summary is one sentence for listings. Help may add a paragraph.
	Summary, Help string
	// Examples are whole command lines without a prefix, such as "diff web 4 6".
	Examples []string
	Flags    []Flag
	Args     Args
	// Kinds are the kinds of target that it takes. With none, it takes no target.
	Kinds []snapshot.Kind
	// Reach says what it covers when no target is named.
	Reach Reach
	// Suits picks the releases that a command of Thread reach acts on.
	Suits func(object *snapshot.Object) bool
	// Right is checked on the target before Run, and filters Call.Objects and Call.Permits.
	Right Right
	// Check runs before a command with an Act right. It writes nothing. It returns an error to decline, or the risks
	// that the person must confirm first. It may be nil.
	Check func(ctx context.Context, call *Call) (risks []string, err error)
	// Run does the work and replies. The runner reports the error that it returns.
	Run func(ctx context.Context, call *Call) error
	// Follow, if set, runs after Run and reports how the action ended. It runs again if the bot restarts meanwhile.
	Follow func(ctx context.Context, call *Call) error
	// ChatOnly keeps the command out of the terminal.
	ChatOnly bool
	// RunFile, if set, serves "-f FILE" in the terminal in place of Run. No target is resolved and no request is sent
	// for it, and there may be no kubeconfig: Call.Args holds every word. The content is UTF-8 without a byte order mark.
	RunFile func(ctx context.Context, call *Call, file File) error
}

// Reach is what a command covers when it names no target. In an incident's thread it always covers the subject, if it
// takes that kind.
type Reach int

const (
	// One needs a target, so Call.Object is never nil.
	One Reach = iota
	// Listing covers all that the asker may see. Call.Object is nil then.
	Listing
	// Thread is like One, but in a thread that holds several releases it covers each: see Call.Targets.
	Thread
	// Area takes a namespace or a whole cluster in place of an object: see Call.Subject.
	Area
)

// Flag is an option. Every command also takes --cluster, --namespace and, in chat, --share.
type Flag struct {
	Name, Short string
	// Value names the flag's value in help, such as "DURATION". A flag without one is a switch.
	Value string
	Help  string
	// TerminalOnly keeps a flag out of chat, as any that names a local path must be.
	TerminalOnly bool
	// Means makes a switch run the command of that name instead, under that command's right.
	Means string
}

// Args describes the words that a command takes besides its target.
type Args struct {
	// Usage shows them in help, such as "[REVISION [REVISION]]".
	Usage string
	// Accept tells an argument from a target and from conversation, so keep it narrow. Max words may pass it.
	Accept func(word string) bool
	Max    int
	// Reason lets free text follow, which arrives in Call.Reason.
	Reason bool

	// namesCommand is set where the argument is a command's name, so that "help me" is conversation.
	namesCommand bool
}

// File is what -f named.
type File struct {
	// Name is the path, or "standard input".
	Name    string
	Content []byte
}

// Sets of kinds that commands take.
var (
	HelmKinds    = []snapshot.Kind{snapshot.HelmRelease, snapshot.PlainHelm}
	ReleaseKinds = []snapshot.Kind{snapshot.HelmRelease, snapshot.Kustomization, snapshot.PlainHelm}
	SourceKinds  = []snapshot.Kind{
		snapshot.GitRepository, snapshot.OCIRepository, snapshot.HelmRepository, snapshot.HelmChart, snapshot.Bucket,
		snapshot.ExternalArtifact,
	}
	WorkloadKinds = []snapshot.Kind{snapshot.Deployment, snapshot.StatefulSet, snapshot.DaemonSet}
	AllKinds      = slices.Concat(ReleaseKinds, SourceKinds, WorkloadKinds)
)

func (c *Command) takes(kind snapshot.Kind) bool { return slices.Contains(c.Kinds, kind) }
