package lab

import (
	"bytes"
	"encoding/json"
	"sync"

	jsonpatch "github.com/evanphx/json-patch/v5"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Write is one change that a Writer made.
type Write struct {
	Kind, Namespace, Name string
	// ResourceVersion is what a watcher sees on the event, also for a deletion.
	ResourceVersion string
	Deleted         bool
}

// Writer puts whole namespaced objects into the API server's storage, in place of the controllers that would have
// written them. Through the API, an object's UID, generation, timestamps and managedFields cannot be chosen, and its
// status takes a second write, so a watcher would see states that never were.
//
// What others change through the API in between is kept. Different objects may be written concurrently.
type Writer struct {
	t      T
	server *Server

	mutex   sync.Mutex
	objects map[string]*written
	journal []Write
}

// written is what a Writer knows of one object.
type written struct {
	// wanted is what the Writer was last given, and stored is that with others' changes.
	wanted, stored []byte
	revision       string
	generation     int64
	// extraGenerations counts the changes that others made to the spec.
	extraGenerations int64
}

// Writer returns a new Writer.
func (s *Server) Writer(t T) *Writer {
	return &Writer{t: t, server: s, objects: map[string]*written{}}
}

// Drain returns what was written since the last call.
func (w *Writer) Drain() []Write {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	journal := w.journal
	w.journal = nil
	return journal
}

// Put stores an object exactly as given, in one write. Nothing validates it.
func (w *Writer) Put(object *unstructured.Unstructured) {
	w.t.Helper()
	key, known := w.find(object)
	for {
		next := withExtraGenerations(object, known.extraGenerations)
		wanted, err := json.Marshal(next.Object)
		Must(w.t, err)
		value := w.merge(known, wanted)
		revision := known.revision
		if known.stored == nil || bytes.Equal(known.stored, known.wanted) || !jsonpatch.Equal(value, known.stored) {
			revision, err = w.server.swap(w.t.Context(), key, known.revision, value)
			Must(w.t, err)
		}
		if revision != "" {
			known.wanted, known.stored, known.revision, known.generation = wanted, value, revision, next.GetGeneration()
			w.note(object, revision, false)
			return
		}
		w.catchUp(object, known)
	}
}

// Delete removes an object at once, whatever its finalizers.
func (w *Writer) Delete(object *unstructured.Unstructured) {
	w.t.Helper()
	key, known := w.find(object)
	for ; known.revision != ""; w.catchUp(object, known) {
		revision, err := w.server.swap(w.t.Context(), key, known.revision, nil)
		Must(w.t, err)
		if revision != "" {
			*known = written{}
			w.note(object, revision, true)
			return
		}
	}
}

// Live reads an object through the API, and gives nil if it is gone.
func (w *Writer) Live(object *unstructured.Unstructured) *unstructured.Unstructured {
	w.t.Helper()
	live, err := w.server.Dynamic.Resource(resourceOf(object)).Namespace(object.GetNamespace()).
		Get(w.t.Context(), object.GetName(), metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil
	}
	Must(w.t, err)
	return live
}

// merge makes this Writer's own change to an object on top of what others did to it.
func (w *Writer) merge(known *written, wanted []byte) []byte {
	if known.wanted == nil || bytes.Equal(known.stored, known.wanted) {
		return wanted
	}
	change, err := jsonpatch.CreateMergePatch(known.wanted, wanted)
	Must(w.t, err)
	merged, err := jsonpatch.MergePatch(known.stored, change)
	Must(w.t, err)
	return merged
}

// catchUp takes in what others did to an object.
func (w *Writer) catchUp(object *unstructured.Unstructured, known *written) {
	live := w.Live(object)
	if live == nil {
		*known = written{}
		return
	}
	if known.wanted != nil {
		known.extraGenerations += live.GetGeneration() - known.generation
	}
	known.generation, known.revision = live.GetGeneration(), live.GetResourceVersion()
	live.SetResourceVersion("")
	var err error
	known.stored, err = json.Marshal(live.Object)
	Must(w.t, err)
}

func (w *Writer) find(object *unstructured.Unstructured) (string, *written) {
	key := storageKey(resourceOf(object), object.GetNamespace(), object.GetName())
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if w.objects[key] == nil {
		w.objects[key] = &written{}
	}
	return key, w.objects[key]
}

func (w *Writer) note(object *unstructured.Unstructured, revision string, deleted bool) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.journal = append(w.journal, Write{object.GetKind(), object.GetNamespace(), object.GetName(), revision, deleted})
}

// resourceOf asks no server, so that writing goes on while the API server is stopped.
func resourceOf(object *unstructured.Unstructured) schema.GroupVersionResource {
	resource, _ := meta.UnsafeGuessKindToResource(object.GroupVersionKind())
	return resource
}

// withExtraGenerations raises an object's generation, and those that its status speaks of.
func withExtraGenerations(object *unstructured.Unstructured, extra int64) *unstructured.Unstructured {
	if extra == 0 {
		return object
	}
	object = object.DeepCopy()
	object.SetGeneration(object.GetGeneration() + extra)
	status, _ := object.Object["status"].(map[string]any)
	conditions, _ := status["conditions"].([]any)
	for _, holder := range append([]any{status}, conditions...) {
		fields, _ := holder.(map[string]any)
		for _, name := range []string{"observedGeneration", "lastAttemptedGeneration"} {
			if generation, _ := fields[name].(int64); generation > 0 {
				fields[name] = generation + extra
			}
		}
	}
	return object
}
