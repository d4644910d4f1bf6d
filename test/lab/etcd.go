package lab

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"path"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// These are the parts of etcd's JSON gateway that one conditional write needs.
type (
	etcdTransaction struct {
		Compare []etcdCondition `json:"compare"`
		Success []etcdOperation `json:"success"`
	}
	etcdCondition struct {
		Key         []byte `json:"key"`
		Target      string `json:"target"`
		ModRevision string `json:"mod_revision"`
	}
	etcdOperation struct {
		Put    *etcdEntry `json:"request_put,omitempty"`
		Delete *etcdEntry `json:"request_delete_range,omitempty"`
	}
	etcdEntry struct {
		Key   []byte `json:"key"`
		Value []byte `json:"value,omitempty"`
	}
)

var etcdClient = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 32}, Timeout: Patience}

// storageKey is where the API server keeps a namespaced object.
func storageKey(resource schema.GroupVersionResource, namespace, name string) string {
	folder := resource.Resource
	if folder == "services" {
		folder = "services/specs"
	} else if folder == "endpoints" {
		folder = "services/endpoints"
	} else if strings.Contains(resource.Group, ".") {
		folder = path.Join(resource.Group, folder)
	}
	return path.Join("/registry", folder, namespace, name)
}

// swap stores a value, or deletes the key for nil, if the key is still at that revision; "" means absent. It returns
// the new revision, which is the object's resourceVersion, or "" if someone else wrote first.
func (s *Server) swap(ctx context.Context, key, revision string, value []byte) (string, error) {
	entry := &etcdEntry{Key: []byte(key), Value: value}
	operation := etcdOperation{Put: entry}
	if value == nil {
		operation = etcdOperation{Delete: entry}
	}
	body, err := json.Marshal(etcdTransaction{
		Compare: []etcdCondition{{Key: entry.Key, Target: "MOD", ModRevision: cmp.Or(revision, "0")}},
		Success: []etcdOperation{operation},
	})
	if err != nil {
		return "", err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, s.plane.Etcd.URL.JoinPath("v3/kv/txn").String(), bytes.NewReader(body))
	if err != nil {
		return "", err
	}
	response, err := etcdClient.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	var answer struct {
		Header    struct{ Revision string }
		Succeeded bool
		Message   string
	}
	if err := json.NewDecoder(response.Body).Decode(&answer); err != nil {
		return "", err
	}
	if response.StatusCode != http.StatusOK {
		return "", fmt.Errorf("etcd refused %s: %s", key, answer.Message)
	}
	if !answer.Succeeded {
		return "", nil
	}
	return answer.Header.Revision, nil
}
