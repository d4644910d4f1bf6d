// Package store keeps Towline's custom resources in one namespace of its home cluster.
package store

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"regexp"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"towline/k8s/api"
	"towline/k8s/cluster"
)

// Store holds one collection for each kind.
type Store struct {
	Incidents *Collection[api.Incident, *api.Incident]
	Silences  *Collection[api.Silence, *api.Silence]
	Histories *Collection[api.DeployHistory, *api.DeployHistory]
	Requests  *Collection[api.Request, *api.Request]
	Digests   *Collection[api.Digest, *api.Digest]
}

// New opens the store in a namespace. It sends no request.
func New(home *cluster.Connection, namespace string) *Store {
	return &Store{
		Incidents: newCollection[api.Incident](home, namespace, "Incident", "incidents"),
		Silences:  newCollection[api.Silence](home, namespace, "Silence", "silences"),
		Histories: newCollection[api.DeployHistory](home, namespace, "DeployHistory", "deployhistories"),
		Requests:  newCollection[api.Request](home, namespace, "Request", "requests"),
		Digests:   newCollection[api.Digest](home, namespace, "Digest", "digests"),
	}
}

// Check fails, naming the cure, unless each kind's CRD is installed and the namespace takes Towline's incidents.
func (s *Store) Check(ctx context.Context) error {
	for _, check := range []func(context.Context) error{s.Incidents.check, s.Silences.check, s.Histories.check, s.Requests.check, s.Digests.check} {
		if err := check(ctx); err != nil {
			return err
		}
	}
	return s.Incidents.checkWrite(ctx, &api.Incident{ObjectMeta: metav1.ObjectMeta{GenerateName: "check-"}, Spec: api.IncidentSpec{Opened: metav1.Now()}})
}

var notInNames = regexp.MustCompile(`[^a-z0-9]+`)

// Name makes an object name that starts readably with hint and is unique to key.
func Name(hint, key string) string {
	hint = notInNames.ReplaceAllString(strings.ToLower(hint), "-")
	sum := sha256.Sum256([]byte(key))
	return strings.TrimLeft(strings.TrimRight(hint[:min(len(hint), 40)], "-")+"-"+hex.EncodeToString(sum[:8]), "-")
}
