// Package render works out what Flux would apply, from a source's artifact. Charts and kustomizations are rendered in
// memory: they reach no cluster, network or local file. Its errors may quote a value, so redact them.
package render

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"towline/k8s/cluster"
	"towline/k8s/secrets"
)

// Renderer renders the releases of one cluster.
type Renderer struct {
	Conn *cluster.Connection
	// Remote is set where Towline runs in another cluster than Conn's.
	Remote bool
	// SecretsOff keeps it from asking for any Secret.
	SecretsOff bool
	// Client fetches artifacts. It may be nil.
	Client *http.Client
}

// Timeout is how long rendering may take.
const Timeout = time.Minute

// turn lets one rendering run at a time, which bounds their memory. Kustomize's global state needs it too.
var turn = make(chan struct{}, 1)

// inTurn runs work that cannot be interrupted, and stops waiting for it when the time is up.
func inTurn[T any](ctx context.Context, work func(ctx context.Context) (T, error)) (T, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, Timeout, fmt.Errorf("rendering took longer than %s", Timeout))
	defer cancel()
	type outcome struct {
		result T
		err    error
	}
	done := make(chan outcome, 1)
	select {
	case turn <- struct{}{}:
	case <-ctx.Done():
		return *new(T), errors.New("another rendering is still running; try again later")
	}
	go func() {
		var o outcome
		defer func() {
			if recover() != nil { // the value may hold anything that was being rendered
				o.err = errors.New("the renderer crashed on this input")
			}
			<-turn
			done <- o
		}()
		o.result, o.err = work(ctx)
	}()
	select {
	case o := <-done:
		return o.result, o.err
	case <-ctx.Done():
		return *new(T), context.Cause(ctx)
	}
}

// references is the part of a client that Flux's libraries use to read valuesFrom and substituteFrom.
type references struct {
	client.Client
	Renderer
}

func (r references) Get(ctx context.Context, key client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	switch into := into.(type) {
	case *corev1.ConfigMap:
		found, err := r.Conn.Core.CoreV1().ConfigMaps(key.Namespace).Get(ctx, key.Name, metav1.GetOptions{})
		if err == nil {
			*into = *found
		}
		return err
	case *corev1.Secret:
		if r.SecretsOff {
			return secrets.ErrOff
		}
		found, err := r.Conn.Core.CoreV1().Secrets(key.Namespace).Get(ctx, key.Name, metav1.GetOptions{})
		if err == nil {
			*into = *found
		}
		return err
	default:
		return fmt.Errorf("cannot read values from a %T", into)
	}
}
