package snapshot

import (
	"regexp"
	"slices"
)

// The ways in which a wait's error names an object: Flux's, Helm 4's, and that of Helm 4.0.
var awaitedForms = []*regexp.Regexp{
	regexp.MustCompile(`\b(?P<kind>[A-Z]\w+)/(?:(?P<namespace>[a-z0-9-]*)/)?(?P<name>[\w.:-]+) (?:status: '|not ready\. |still exists\. |termination timeout)`),
	regexp.MustCompile(`not ready, name: (?P<name>[\w.:-]+), kind: (?P<kind>\w+)`),
}

// Awaited returns the objects that a controller's message says were waited for, in a fixed order. The namespace is
// empty where the message gives none.
func Awaited(cluster, message string) []Ref {
	var refs []Ref
	for _, form := range awaitedForms {
		for _, match := range form.FindAllStringSubmatch(message, -1) {
			ref := Ref{Cluster: cluster, Kind: Kind(match[form.SubexpIndex("kind")]), Name: match[form.SubexpIndex("name")]}
			if i := form.SubexpIndex("namespace"); i >= 0 {
				ref.Namespace = match[i]
			}
			refs = append(refs, ref)
		}
	}
	slices.SortFunc(refs, CompareRefs)
	return slices.Compact(refs)
}
