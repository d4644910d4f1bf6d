package commands

import (
	"context"
	"time"

	"towline/internal/message"
	"towline/internal/snapshot"
	"towline/k8s/access"
	"towline/k8s/api"
)

// Caller is who gave a command.
type Caller struct {
	access.Identity
	// Name is for messages. SlackID is empty in the terminal.
	Name, SlackID string
}

// Call is one run of a command, after its right was checked.
type Call struct {
	// Object is the target, freshly read. It is nil for a command without one.
	Object *snapshot.Object
	// Subject is Object's reference. For an Area it may be a namespace or a cluster, without a kind and a name.
	Subject snapshot.Ref
	// Targets are all the objects to act on: Object alone, or a Thread's releases.
	Targets []*snapshot.Object
	// Cluster and Namespace are what --cluster and --namespace gave, and may be empty. With RunFile, Cluster is the
	// kubeconfig's, and Namespace falls back to its context's.
	Cluster, Namespace string
	Args               []string
	Reason             string
	Asker              Caller
	Way                Way
	// Incident is the incident in whose thread the command was given, or nil.
	Incident *api.Incident
	// Now is when the command started.
	Now time.Time

	runner  *Runner
	command *Command
	flags   map[string]string
	out     output
	rights  *rights
	// request is the record of the call.
	request *api.Request
	// kind narrows a listing.
	kind snapshot.Kind
	// doubtful marks a reply that could as well be conversation.
	doubtful bool
	// late marks a command that was held up on its way.
	late bool
	// withheld and unread count a thread's releases that are not among Targets for want of rights, or of an answer.
	withheld, unread int
	// implied is what the call does besides its own command on its Targets, as found by Check.
	implied []deed
}

// deed is one command's effect on one object.
type deed struct {
	command string
	object  snapshot.Ref
}

// output is where a call's answers go.
type output interface {
	send(ctx context.Context, to Audience, document message.Document) error
	result(ctx context.Context, document message.Document, value any) error
	progress(text string)
}

// Flag returns a flag's value, or "" if it was not given.
func (c *Call) Flag(name string) string { return c.flags[name] }

// Has reports whether a switch or a flag was given.
func (c *Call) Has(name string) bool {
	_, given := c.flags[name]
	return given
}

// Reply answers, and may be called several times. It redacts by pattern only: pass cluster text through its release's
// own Redactor first.
func (c *Call) Reply(ctx context.Context, document message.Document) error {
	return c.out.send(ctx, Usual, document)
}

// Result is a last Reply, in whose place "-o json" prints value.
func (c *Call) Result(ctx context.Context, document message.Document, value any) error {
	return c.out.result(ctx, document, value)
}

// Progress says what a long command is doing. Only the terminal shows it.
func (c *Call) Progress(text string) { c.out.progress(text) }

// May asks RBAC a further question about the asker. It is no outside a confined channel's namespaces, and no if the
// cluster cannot answer. In the terminal it is yes, since the person's own credentials then make the request.
// Answers are kept for the length of the call, and it is safe for concurrent use.
func (c *Call) May(ctx context.Context, question access.Question) bool {
	allowed, _ := c.rights.any(ctx, question)
	return allowed
}

// MayGet reports whether the asker may get that very object.
func (c *Call) MayGet(ctx context.Context, ref snapshot.Ref) bool {
	return c.May(ctx, access.On("get", ref))
}

// Holds reports whether the asker holds a right on that very object.
func (c *Call) Holds(ctx context.Context, right Right, object *snapshot.Object) bool {
	allowed, _ := c.rights.any(ctx, right.questions(object)...)
	return allowed
}

// Require is May as an error: a refusal that shows the RoleBinding which would allow it.
func (c *Call) Require(ctx context.Context, question access.Question) error {
	return c.rights.require(ctx, question.Verb+" "+question.RuleResource(), question)
}

// Permits filters a listing by a right, --cluster and --namespace. It asks once for the cluster and then once a
// namespace, never once an object. Only the object's Ref and Helm are read.
func (c *Call) Permits(ctx context.Context, right Right, object *snapshot.Object) bool {
	return (c.Cluster == "" || c.Cluster == object.Cluster) && (c.Namespace == "" || c.Namespace == object.Namespace) &&
		c.rights.broadly(ctx, right.questions(object))
}
