package commands

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"towline/config"
	"towline/internal/message"
	"towline/k8s/access"
)

// Reviewer answers questions about a person's rights.
type Reviewer interface {
	Allowed(ctx context.Context, who access.Identity, question access.Question) (bool, error)
}

// rights is what one person may do in one channel, for the length of one command.
type rights struct {
	// reviewer is nil in the terminal, where the API server checks each request itself.
	reviewer Reviewer
	who      access.Identity
	// confined holds the patterns of the namespaces that the channel reaches. Empty means all.
	confined []string

	mu      sync.Mutex
	answers map[access.Question]bool
	// silent holds the clusters that failed to answer, so that one command waits for each only once.
	silent map[string]error
}

func newRights(reviewer Reviewer, who access.Identity, confined []string) *rights {
	return &rights{reviewer: reviewer, who: who, confined: confined, answers: map[access.Question]bool{}, silent: map[string]error{}}
}

// reaches reports whether the channel reaches a namespace. A confined channel never reaches all of them.
func (r *rights) reaches(namespace string) bool {
	return len(r.confined) == 0 || namespace != "" && config.Matches(r.confined, namespace)
}

func (r *rights) ask(ctx context.Context, question access.Question) (bool, error) {
	if r.reviewer == nil {
		return true, nil
	}
	r.mu.Lock()
	allowed, known := r.answers[question]
	err := r.silent[question.Cluster]
	r.mu.Unlock()
	if known || err != nil {
		return allowed, err
	}
	allowed, err = r.reviewer.Allowed(ctx, r.who, question)
	r.mu.Lock()
	defer r.mu.Unlock()
	if err != nil {
		r.silent[question.Cluster] = err
		return false, err
	}
	r.answers[question] = allowed
	return allowed, nil
}

func (r *rights) failure(cluster string) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.silent[cluster]
}

// any reports whether one of the questions is answered with yes.
func (r *rights) any(ctx context.Context, questions ...access.Question) (bool, error) {
	for _, question := range questions {
		if !r.reaches(question.Namespace) {
			continue
		}
		if allowed, err := r.ask(ctx, question); allowed || err != nil {
			return allowed, err
		}
	}
	return false, nil
}

// broadly is any for a listing: it asks about the whole cluster and then the namespace, and never about a name.
func (r *rights) broadly(ctx context.Context, questions []access.Question) bool {
	questions = slices.DeleteFunc(slices.Clone(questions), func(question access.Question) bool { return !r.reaches(question.Namespace) })
	return r.everywhere(ctx, questions) || slices.ContainsFunc(questions, func(question access.Question) bool {
		question.Name = ""
		allowed, _ := r.ask(ctx, question)
		return allowed
	})
}

// everywhere reports whether one of the questions is answered with yes for its whole cluster, whatever the channel.
func (r *rights) everywhere(ctx context.Context, questions []access.Question) bool {
	return slices.ContainsFunc(questions, func(question access.Question) bool {
		question.Namespace, question.Name = "", ""
		allowed, _ := r.ask(ctx, question)
		return allowed
	})
}

// require refuses a deed, such as "reset HelmRelease db/postgres", unless one of the questions is answered with yes.
func (r *rights) require(ctx context.Context, deed string, questions ...access.Question) error {
	allowed, err := r.any(ctx, questions...)
	switch {
	case allowed:
		return nil
	case err != nil:
		return refuse("The answer is no, because %v", err)
	case len(questions) == 0:
		return refuse("Nobody may %s.", deed)
	case !r.reaches(questions[0].Namespace):
		return r.outOfReach()
	default:
		return refusal{reason: fmt.Sprintf("You (%s) may not %s.", r.who.User, deed), cure: r.cure(questions[0])}
	}
}

func (r *rights) outOfReach() error {
	return refuse("Commands in this channel reach only these namespaces: %s.", message.List(r.confined, 10))
}

func (r *rights) cure(question access.Question) []message.Section {
	return []message.Section{{
		Text: "An administrator of " + question.Cluster + " can allow it with:",
		Code: access.Binding(r.who.User, question),
	}}
}

// nobody is the Reviewer of someone who could not be identified.
type nobody struct{}

func (nobody) Allowed(context.Context, access.Identity, access.Question) (bool, error) {
	return false, nil
}
