package replaced

import (
	"cmp"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"towline/internal/message"
	"towline/internal/redact"
	"towline/internal/snapshot"
)

const (
	absent = "(absent)"
	hidden = "(not shown)"
)

// fieldChange is one field that differs. Its values are safe to show.
type fieldChange struct {
	path, before, after string
	immutable           bool
}

// immutable holds the fields of each kind's spec that the API server refuses to change.
var immutable = map[snapshot.Kind][]string{
	snapshot.Deployment:  {"selector"},
	snapshot.StatefulSet: {"selector", "serviceName", "volumeClaimTemplates", "podManagementPolicy"},
}

// shown matches the fields whose values describe structure. Any other, such as an env value, an argument or an
// annotation, may be a secret that no pattern finds.
var shown = regexp.MustCompile(`^(replicas|minReadySeconds|serviceName|podManagementPolicy)$` +
	`|^(selector|strategy|updateStrategy)\.` +
	`|^volumeClaimTemplates\[[^\]]*\]\.spec\.` +
	`|^template\.spec\.(containers|initContainers)\[[^\]]*\]\.(image$|imagePullPolicy$|resources\.|ports\[)` +
	`|^template\.spec\..*((Ref|configMap)\.name|\.secretName|\.claimName)$` +
	`|^template\.spec\.serviceAccountName$`)

// compare lists the fields in which two specs differ, immutable ones first. It reports false if either is unknown.
func compare(kind snapshot.Kind, oldSpec, newSpec []byte) ([]fieldChange, bool) {
	var oldTree, newTree snapshot.Values
	if json.Unmarshal(oldSpec, &oldTree) != nil || json.Unmarshal(newSpec, &newTree) != nil {
		return nil, false
	}
	before, after := map[string]string{}, map[string]string{}
	flatten("", oldTree, before)
	flatten("", newTree, after)
	paths := slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after))
	slices.Sort(paths)
	var fixed, others []fieldChange
	for _, path := range slices.Compact(paths) {
		if before[path] == after[path] {
			continue
		}
		change := fieldChange{path: message.Shorten(redact.Text(path), 160), before: show(path, before[path]), after: show(path, after[path])}
		if change.immutable = slices.Contains(immutable[kind], path[:strings.IndexAny(path+".", ".[")]); change.immutable {
			fixed = append(fixed, change)
		} else {
			others = append(others, change)
		}
	}
	return append(fixed, others...), true
}

// flatten gives each leaf under its path. List items go by name where they have one, so that order does not count.
func flatten(path string, node any, leaves map[string]string) {
	switch node := node.(type) {
	case nil:
	case snapshot.Values:
		for key, child := range node {
			flatten(strings.TrimPrefix(path+"."+key, "."), child, leaves)
		}
	case []any:
		used := map[string]bool{}
		for i, item := range node {
			key := nameOf(item)
			if key == "" || used[key] {
				key = strconv.Itoa(i)
			}
			used[key] = true
			flatten(path+"["+key+"]", item, leaves)
		}
	default:
		leaves[path] = cmp.Or(redact.Scalar(node), `""`)
	}
}

func nameOf(item any) string {
	fields, _ := item.(snapshot.Values)
	if metadata, has := fields["metadata"].(snapshot.Values); has {
		fields = metadata
	}
	name, _ := fields["name"].(string)
	return name
}

func show(path, value string) string {
	switch {
	case value == "":
		return absent
	case shown.MatchString(path):
		return message.Shorten(redact.Text(value), 120)
	default:
		return hidden
	}
}

// String is a line such as "containers[shop].image: shop:2 → shop:3".
func (c fieldChange) String() string {
	path := strings.TrimPrefix(c.path, "template.spec.")
	switch {
	case c.before == hidden && c.after == hidden:
		return path + " changed"
	case c.after == hidden:
		return path + " was added"
	case c.before == hidden:
		return path + " was removed"
	default:
		return path + ": " + c.before + " → " + c.after
	}
}
