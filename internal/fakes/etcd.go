package fakes

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
)

const (
	keyPrefix = "/registry/"
	// afterKeyPrefix is the first key that does not begin with keyPrefix.
	afterKeyPrefix = "/registry0"
	// maxOperations is etcd's limit for one transaction.
	maxOperations = 128
)

// etcd reads and deletes the API server's keys, through etcd's JSON gateway.
type etcd struct {
	url    string
	client *http.Client
}

// storedKey is the key of a Namespace, or of an object in one.
type storedKey struct {
	key       string
	resource  string
	namespace string
}

func (k storedKey) isNamespace() bool { return k.resource == "namespaces" }
func (k storedKey) isService() bool   { return k.resource == "services/specs" }

// parseKey reads /registry/RESOURCE/NAMESPACE/NAME. RESOURCE has two segments if the first is an API group, and for
// Services and Endpoints. It returns false for a cluster-scoped object other than a Namespace.
func parseKey(key string) (storedKey, bool) {
	segments := strings.Split(strings.TrimPrefix(key, keyPrefix), "/")
	length := 1
	if strings.Contains(segments[0], ".") || segments[0] == "services" {
		length = 2
	}
	if len(segments) != length+2 && (segments[0] != "namespaces" || len(segments) != 2) {
		return storedKey{}, false
	}
	return storedKey{key, strings.Join(segments[:length], "/"), segments[length]}, true
}

// keysOf returns the keys of the namespaces, and of all that they hold.
func (e *etcd) keysOf(ctx context.Context, namespaces []string) (keys []storedKey, err error) {
	var answer struct {
		KVs []struct{ Key []byte }
	}
	err = e.call(ctx, "range", map[string]any{"key": []byte(keyPrefix), "range_end": []byte(afterKeyPrefix), "keys_only": true}, &answer)
	for _, kv := range answer.KVs {
		if key, found := parseKey(string(kv.Key)); found && slices.Contains(namespaces, key.namespace) {
			keys = append(keys, key)
		}
	}
	return keys, err
}

// delete removes the keys. No transaction holds two of one resource, since their events would share a resourceVersion,
// and a watch that is resumed between the two would miss the second.
func (e *etcd) delete(ctx context.Context, keys []storedKey) error {
	var transactions [][]any
	taken := map[string]int{}
	for _, k := range keys {
		at := taken[k.resource]
		if taken[k.resource]++; at == len(transactions) {
			transactions = append(transactions, nil)
		}
		transactions[at] = append(transactions[at], map[string]any{"request_delete_range": map[string]any{"key": []byte(k.key)}})
	}
	for _, operations := range transactions {
		for some := range slices.Chunk(operations, maxOperations) {
			if err := e.call(ctx, "txn", map[string]any{"success": some}, &struct{}{}); err != nil {
				return err
			}
		}
	}
	return nil
}

func (e *etcd) call(ctx context.Context, method string, request, answer any) error {
	body, err := json.Marshal(request)
	if err != nil {
		return err
	}
	post, err := http.NewRequestWithContext(ctx, http.MethodPost, e.url+"/v3/kv/"+method, bytes.NewReader(body))
	if err != nil {
		return err
	}
	response, err := e.client.Do(post)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if body, err = io.ReadAll(response.Body); err != nil {
		return err
	}
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("etcd answered %s: %s", response.Status, body)
	}
	return json.Unmarshal(body, answer)
}
