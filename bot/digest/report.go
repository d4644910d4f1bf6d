package digest

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"towline/internal/snapshot"
	"towline/internal/stored"
	"towline/k8s/api"
)

// Report is what a summary says. Every text in it is redacted. Its JSON is what "digest -o json" prints.
type Report struct {
	Clusters []string `json:"clusters"`
	// Checked counts the releases that were compared with the cluster.
	Checked int     `json:"checked"`
	Drift   []Entry `json:"drift"`
	// Gone are the releases whose drift was there last time, and is not now.
	Gone      []snapshot.Ref `json:"gone"`
	Suspended []Item         `json:"suspended"`
	Incidents []Item         `json:"incidents"`
	Slower    []Item         `json:"slower"`
	// Unchecked says what could not be checked. An item about a whole cluster has no name.
	Unchecked []Item `json:"unchecked"`
}

// NewReport returns an empty report, whose lists are empty and not null in JSON.
func NewReport(clusters []string) Report {
	return Report{Clusters: clusters, Drift: []Entry{}, Gone: []snapshot.Ref{}, Suspended: []Item{}, Incidents: []Item{},
		Slower: []Item{}, Unchecked: []Item{}}
}

// Item is a line about one object.
type Item struct {
	Object snapshot.Ref `json:"object"`
	Text   string       `json:"text"`
}

// Entry is the drift of one release.
type Entry struct {
	snapshot.Drift
	// Count is how many objects have drifted. Past MaxDetailed releases, they are not listed.
	Count int `json:"count"`
	// New and Since are known only to a scheduled summary.
	New   bool      `json:"new,omitempty"`
	Since time.Time `json:"since,omitzero"`
	marks []string
}

const (
	// MaxDetailed is the most releases whose drifted objects a report holds, so that its size has a bound.
	MaxDetailed = 300
	// maxRemembered and maxMarks are the limits of the stored form.
	maxRemembered = 1500
	maxMarks      = 12
)

// Add takes in the check of one release.
func (r *Report) Add(drift snapshot.Drift) {
	r.Checked++
	for _, gap := range drift.Unchecked {
		r.Unchecked = append(r.Unchecked, Item{drift.Release, gap})
	}
	if len(drift.Objects) == 0 {
		return
	}
	entry := Entry{Drift: drift, Count: len(drift.Objects), marks: marksOf(drift)}
	if entry.Unchecked = nil; len(r.Drift) >= MaxDetailed {
		entry.Objects = []snapshot.DriftedObject{}
	}
	r.Drift = append(r.Drift, entry)
}

// Sort puts every list in the order of its objects.
func (r *Report) Sort() {
	slices.SortFunc(r.Drift, func(a, b Entry) int { return snapshot.CompareRefs(a.Release, b.Release) })
	for _, items := range [][]Item{r.Suspended, r.Incidents, r.Slower, r.Unchecked} {
		slices.SortStableFunc(items, func(a, b Item) int { return snapshot.CompareRefs(a.Object, b.Object) })
	}
}

// Clean reports whether there is nothing to tell.
func (r *Report) Clean() bool {
	return len(r.Drift)+len(r.Gone)+len(r.Suspended)+len(r.Incidents)+len(r.Slower)+len(r.Unchecked) == 0
}

func marksOf(drift snapshot.Drift) []string {
	var marks []string
	mark := func(place string) {
		sum := sha256.Sum256([]byte(place))
		marks = append(marks, hex.EncodeToString(sum[:4]))
	}
	for _, object := range drift.Objects {
		if len(object.Fields) == 0 {
			mark(object.String())
		}
		for _, field := range object.Fields {
			mark(object.String() + " " + field.Path)
		}
	}
	slices.Sort(marks)
	return slices.Clone(marks[:min(len(marks), maxMarks)])
}

// Recall tells new drift from old by what the last summary remembered, and gives what this one must remember. Drift
// that could not be checked is neither gone nor forgotten.
func (r *Report) Recall(last api.DigestSpec, now time.Time) (remembered []api.DriftedRelease, overflowed bool) {
	known := map[snapshot.Ref]api.DriftedRelease{}
	for _, earlier := range last.Drifted {
		known[stored.Ref(earlier.Release)] = earlier
	}
	for i := range r.Drift {
		entry := &r.Drift[i]
		earlier, seen := known[entry.Release]
		delete(known, entry.Release)
		entry.Since = now
		if entry.New = !seen && !last.Overflowed; seen {
			entry.Since, entry.New = earlier.Since.Time, grew(earlier.Marks, entry.marks)
		}
		remembered = append(remembered, api.DriftedRelease{Release: stored.FromRef(entry.Release), Since: metav1.NewTime(entry.Since), Marks: entry.marks})
	}
	unchecked := map[snapshot.Ref]bool{}
	for _, item := range r.Unchecked {
		unchecked[item.Object] = true
	}
	for _, earlier := range last.Drifted {
		ref := stored.Ref(earlier.Release)
		if _, left := known[ref]; left && (unchecked[ref] || unchecked[snapshot.Ref{Cluster: ref.Cluster, Kind: snapshot.WholeCluster}]) {
			remembered = append(remembered, earlier)
		} else if left {
			r.Gone = append(r.Gone, ref)
		}
	}
	return remembered[:min(len(remembered), maxRemembered)], len(remembered) > maxRemembered
}

// grew reports whether a place has drifted that had not before. Where the earlier marks were cut off, those past the
// last tell nothing.
func grew(earlier, marks []string) bool {
	return slices.ContainsFunc(marks, func(mark string) bool {
		return !slices.Contains(earlier, mark) && (len(earlier) < maxMarks || mark < earlier[len(earlier)-1])
	})
}
