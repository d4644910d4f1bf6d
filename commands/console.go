package commands

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/pflag"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"towline/internal/message"
	"towline/internal/redact"
)

// Console is the terminal as a command sees it.
type Console struct {
	// Print shows an answer.
	Print func(message.Document) error
	// JSON, if set, takes the one result of "-o json".
	JSON io.Writer
	// Progress and Confirm may be nil. Without Confirm, a command that needs confirmation is not run.
	Progress func(text string)
	Confirm  func(question message.Document) bool
	// Asker is whose credentials are at work.
	Asker Caller
	// File is what -f named, and Namespace the kubeconfig's.
	File      *File
	Namespace string
}

// Run runs a command in the terminal, with its FlagSet parsed. The person's own credentials make every request, so
// the API server checks their rights and no approval binds them. An error is left for the caller to print.
func (r *Runner) Run(ctx context.Context, console Console, name string, flags *pflag.FlagSet, args []string) error {
	command := r.Commands.Named(name)
	if console.File != nil {
		return r.runInTerminal(ctx, console, line{command: command, flags: command.givenFlags(Terminal, flags), args: args})
	}
	parsed, err := r.Commands.parseArgs(command, flags, args)
	if err != nil {
		return printable(err)
	}
	return r.runInTerminal(ctx, console, parsed)
}

// CheckUsage finds what is wrong with a command line before any cluster is asked.
func (l List) CheckUsage(name string, flags *pflag.FlagSet, args []string) error {
	parsed, err := l.parseArgs(l.Named(name), flags, args)
	if err == nil && parsed.target.name == "" && parsed.command.needsTarget() {
		err = parsed.command.noTarget()
	}
	return printable(err)
}

func (l List) parseArgs(command *Command, flags *pflag.FlagSet, args []string) (line, error) {
	var words []word
	for _, arg := range args {
		words = append(words, word{text: arg, quoted: strings.Contains(arg, " ")})
	}
	if command.Args.Reason {
		words = joinDurations(words)
	}
	return l.arrange(command, command.givenFlags(Terminal, flags), words, Terminal)
}

// TerminalExamples gives the examples that need no thread.
func (c *Command) TerminalExamples() []string {
	return slices.DeleteFunc(slices.Clone(c.Examples), func(example string) bool {
		parsed, err := List{*c}.parse(example, Terminal)
		narrowed := parsed.flags[clusterFlag.Name]+parsed.flags[namespaceFlag.Name] != ""
		return err == nil && parsed.target.name == "" && (c.needsTarget() || c.Reach == Area && !narrowed)
	})
}

// RunLine is Run for a command that is one text.
func (r *Runner) RunLine(ctx context.Context, console Console, text string) error {
	parsed, err := r.Commands.parse(text, Terminal)
	if err != nil {
		return printable(err)
	}
	return r.runInTerminal(ctx, console, parsed)
}

func (r *Runner) runInTerminal(ctx context.Context, console Console, parsed line) error {
	out := &consoleOutput{console: console}
	call := r.newCall(parsed, Terminal, out)
	call.Asker, call.rights = console.Asker, newRights(nil, console.Asker.Identity, nil)
	call.open(rand.Text(), message.Place{})
	var err error
	if console.File != nil {
		call.Cluster = r.Config.Cluster
		if call.Namespace == "" {
			call.Namespace = console.Namespace
		}
		err = call.command.RunFile(ctx, call, *console.File)
	} else if err = call.resolve(ctx, parsed); err == nil {
		err = call.runConfirmed(ctx, console)
	}
	return printable(errors.Join(err, out.flush()))
}

func (c *Call) runConfirmed(ctx context.Context, console Console) error {
	risks, err := c.check(ctx)
	if err != nil {
		return err
	}
	c.describeInRecord()
	if question := c.question(step{risks: risks}); len(risks) > 0 && console.Confirm == nil {
		return detailed{error: errors.New("nothing was done. Add --yes to accept this:"), sections: question.Sections}
	} else if len(risks) > 0 && !console.Confirm(question.MapText(redact.Text)) {
		return errors.New("nothing was done")
	}
	c.request.Spec.Started = &metav1.Time{Time: c.Now}
	err = c.run(ctx)
	c.finish(ctx, err)
	if c.command.Right.acts && c.runner.Requests != nil {
		c.keep(context.WithoutCancel(ctx))
	}
	return err
}

// printable gives an error whose one line is all that there is to show, redacted.
func printable(err error) error {
	if err == nil {
		return nil
	}
	text := err.Error()
	for _, section := range explain(err).Sections {
		if len(section.Items) > 0 {
			text += " " + strings.Join(section.Items, ", ")
		}
	}
	return reworded{text: redact.Text(text), cause: err}
}

type reworded struct {
	text  string
	cause error
}

func (r reworded) Error() string { return r.text }
func (r reworded) Unwrap() error { return r.cause }

type consoleOutput struct {
	console Console
	// replies are what "-o json" prints for a command that gives no result.
	replies []message.Document
	printed bool
}

func (o *consoleOutput) send(_ context.Context, _ Audience, document message.Document) error {
	if document = redact.Document(document); o.console.JSON == nil {
		return o.console.Print(document)
	}
	o.replies = append(o.replies, document)
	return nil
}

var jsonString = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)

func (o *consoleOutput) result(ctx context.Context, document message.Document, value any) error {
	if o.console.JSON == nil {
		return o.send(ctx, Usual, document)
	}
	encoded, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	// Redacting each string on its own keeps both the order of the keys and the JSON whole.
	encoded = jsonString.ReplaceAllFunc(encoded, func(literal []byte) []byte {
		var text string
		_ = json.Unmarshal(literal, &text) // it was encoded a moment ago
		literal, _ = json.Marshal(redact.Whole(text))
		return literal
	})
	o.printed = true
	_, err = fmt.Fprintf(o.console.JSON, "%s\n", encoded)
	return err
}

func (o *consoleOutput) flush() error {
	if o.printed || len(o.replies) == 0 {
		return nil
	}
	return o.result(context.Background(), message.Document{}, struct {
		Messages []message.Document `json:"messages"`
	}{o.replies})
}

func (o *consoleOutput) progress(text string) {
	if o.console.Progress != nil {
		o.console.Progress(redact.Text(text))
	}
}
