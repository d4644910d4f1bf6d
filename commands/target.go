package commands

import (
	"cmp"

	"towline/internal/snapshot"
)

// ParseTarget reads a target without asking a cluster. The reference lacks what the text does not say.
func ParseTarget(text string) (snapshot.Ref, error) {
	found, err := parseSelector(text)
	return snapshot.Ref{Kind: cmp.Or(found.kind, kindWords[found.either]), Namespace: found.namespace, Name: found.name}, err
}
