package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"

	"towline/internal/snapshot"
	"towline/k8s/api"
	"towline/k8s/cluster"
)

// Errors that callers tell apart. A missing object is snapshot.ErrNotFound.
var (
	// ErrExists means that Create found the name taken.
	ErrExists = errors.New("it exists already")
	// ErrConflict means that the object changed since it was read.
	ErrConflict = errors.New("it was changed meanwhile")
	// ErrUnreadable means that a stored object does not decode. Delete it to start afresh.
	ErrUnreadable = errors.New("the stored object cannot be read")
	// ErrCRDs means that Towline's CRDs are missing or older than the binary.
	ErrCRDs = errors.New("install Towline's CRDs with: kubectl apply --server-side -f charts/towline/crds/")
)

// Resource is a pointer to one of Towline's custom resources.
type Resource[T any] interface {
	*T
	metav1.Object
	runtime.Object
}

// Collection reads and writes the objects of one kind. Writes use strict field validation, so that a stale CRD is an
// error and not lost data.
type Collection[T any, P Resource[T]] struct {
	client       rest.Interface
	kind, plural string
	namespace    string
}

func newCollection[T any, P Resource[T]](home *cluster.Connection, namespace, kind, plural string) *Collection[T, P] {
	return &Collection[T, P]{client: home.Core.Discovery().RESTClient(), kind: kind, plural: plural, namespace: namespace}
}

// Path is the collection's address on the API server.
func (c *Collection[T, P]) Path() string {
	return "/apis/" + api.GroupVersion.String() + "/namespaces/" + c.namespace + "/" + c.plural
}

// Get reads one object.
func (c *Collection[T, P]) Get(ctx context.Context, name string) (P, error) {
	body, err := c.send(ctx, c.client.Get().AbsPath(c.Path(), name))
	if err != nil {
		return nil, err
	}
	var object T
	if err := json.Unmarshal(body, &object); err != nil {
		return nil, fmt.Errorf("%s %s: %w: %w", c.kind, name, ErrUnreadable, err)
	}
	return &object, nil
}

// List reads the objects that match a label selector, which may be empty. One that does not decode is logged and left
// out, so that it cannot hide the others.
func (c *Collection[T, P]) List(ctx context.Context, selector string) ([]T, error) {
	var objects []T
	for next := ""; ; {
		body, err := c.send(ctx, c.client.Get().AbsPath(c.Path()).
			Param("labelSelector", selector).Param("limit", "250").Param("continue", next))
		if err != nil {
			return nil, err
		}
		var page struct {
			Metadata metav1.ListMeta   `json:"metadata"`
			Items    []json.RawMessage `json:"items"`
		}
		if err := json.Unmarshal(body, &page); err != nil {
			return nil, fmt.Errorf("listing %s: %w", c.plural, err)
		}
		for _, item := range page.Items {
			var object T
			if err := json.Unmarshal(item, &object); err != nil {
				slog.WarnContext(ctx, "skipping a stored object that cannot be read", "kind", c.kind, "name", P(&object).GetName(), "error", err)
				continue
			}
			objects = append(objects, object)
		}
		if next = page.Metadata.Continue; next == "" {
			return objects, nil
		}
	}
}

// Create stores a new object, and gives it the server's resource version.
func (c *Collection[T, P]) Create(ctx context.Context, object P) error {
	return c.write(ctx, c.client.Post().AbsPath(c.Path()), object)
}

// Update replaces an object that was read or written before, and gives it its new resource version.
func (c *Collection[T, P]) Update(ctx context.Context, object P) error {
	return c.write(ctx, c.client.Put().AbsPath(c.Path(), object.GetName()), object)
}

// Save creates an object that has no resource version, and updates one that has.
func (c *Collection[T, P]) Save(ctx context.Context, object P) error {
	if object.GetResourceVersion() == "" {
		return c.Create(ctx, object)
	}
	return c.Update(ctx, object)
}

// Overwrite is Save for an object that has one writer: it wins over an edit or a deletion by anyone else.
func (c *Collection[T, P]) Overwrite(ctx context.Context, object P) error {
	object.SetUID("")
	err := c.Save(ctx, object)
	if !errors.Is(err, ErrExists) && !errors.Is(err, ErrConflict) && !errors.Is(err, snapshot.ErrNotFound) {
		return err
	}
	object.SetResourceVersion("")
	if body, err := c.send(ctx, c.client.Get().AbsPath(c.Path(), object.GetName())); err == nil {
		if err := takeVersion(object, body); err != nil {
			return err
		}
	}
	return c.Save(ctx, object)
}

// Delete removes an object, if it is there.
func (c *Collection[T, P]) Delete(ctx context.Context, name string) error {
	if _, err := c.send(ctx, c.client.Delete().AbsPath(c.Path(), name)); !errors.Is(err, snapshot.ErrNotFound) {
		return err
	}
	return nil
}

func (c *Collection[T, P]) check(ctx context.Context) error {
	_, err := c.send(ctx, c.client.Get().AbsPath(c.Path()).Param("limit", "1"))
	return c.withCure(err)
}

// checkWrite creates an object as a dry run.
func (c *Collection[T, P]) checkWrite(ctx context.Context, object P) error {
	return c.withCure(c.write(ctx, c.client.Post().AbsPath(c.Path()).Param("dryRun", "All"), object))
}

func (c *Collection[T, P]) withCure(err error) error {
	switch {
	case errors.Is(err, snapshot.ErrNotFound):
		return fmt.Errorf("namespace %s, where state is to be kept, does not exist; create it, or set namespace in the configuration", c.namespace)
	case apierrors.IsForbidden(err):
		return fmt.Errorf("%w; grant Towline its own resources there, as the chart does", err)
	default:
		return err
	}
}

func (c *Collection[T, P]) write(ctx context.Context, request *rest.Request, object P) error {
	object.GetObjectKind().SetGroupVersionKind(api.GroupVersion.WithKind(c.kind))
	object.SetNamespace(c.namespace)
	object.SetManagedFields(nil)
	sent, err := json.Marshal(object)
	if err != nil {
		return err
	}
	body, err := c.send(ctx, request.SetHeader("Content-Type", "application/json").
		Param("fieldValidation", "Strict").Param("fieldManager", cluster.FieldManager).Body(sent))
	if err != nil {
		return err
	}
	return takeVersion(object, body)
}

func takeVersion(object metav1.Object, body []byte) error {
	var written metav1.PartialObjectMetadata
	if err := json.Unmarshal(body, &written); err != nil {
		return err
	}
	object.SetResourceVersion(written.ResourceVersion)
	return nil
}

func (c *Collection[T, P]) send(ctx context.Context, request *rest.Request) ([]byte, error) {
	result := request.SetHeader("Accept", "application/json").Do(ctx)
	if err := result.Error(); err != nil {
		return nil, c.named(err)
	}
	return result.Raw()
}

func (c *Collection[T, P]) named(err error) error {
	switch {
	case apierrors.IsNotFound(err) && apierrors.IsUnexpectedServerError(err):
		return fmt.Errorf("the cluster has no %s.%s: %w", c.plural, api.GroupVersion.Group, ErrCRDs)
	case apierrors.IsNotFound(err):
		return fmt.Errorf("%w: %w", snapshot.ErrNotFound, err)
	case apierrors.IsAlreadyExists(err):
		return fmt.Errorf("%s: %w", c.kind, ErrExists)
	case apierrors.IsConflict(err):
		return fmt.Errorf("%s: %w", c.kind, ErrConflict)
	case strings.Contains(err.Error(), "unknown field"):
		return fmt.Errorf("the %s CRD is older than this Towline (%w): %w", c.kind, err, ErrCRDs)
	default:
		return fmt.Errorf("%s in namespace %s: %w", c.plural, c.namespace, err)
	}
}
