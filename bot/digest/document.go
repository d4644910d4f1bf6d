package digest

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"towline/internal/message"
	"towline/internal/snapshot"
)

const (
	// namedInHead is how many objects a line of the first message names.
	namedInHead = 5
	// longestAttachment keeps the stored summary well below the API server's limit for an object.
	longestAttachment = 150_000
	// lateAfter is when a summary says that it comes late.
	lateAfter = 15 * time.Minute
)

// group is one part of a summary.
type group struct {
	label string
	items []Item
}

func (r *Report) groups(now time.Time) []group {
	var fresh, still, undated, gone []Item
	for _, entry := range r.Drift {
		item := Item{entry.Release, entry.gist()}
		switch {
		case entry.New:
			fresh = append(fresh, item)
		case entry.Since.IsZero():
			undated = append(undated, item)
		default:
			item.Text += ", first seen " + message.Duration(now.Sub(entry.Since)) + " ago"
			still = append(still, item)
		}
	}
	for _, ref := range r.Gone {
		gone = append(gone, Item{Object: ref})
	}
	all := []group{{"Drift", undated}, {"New drift", fresh}, {"Still drifted", still}, {"Drift gone", gone}, {"Open incidents", r.Incidents},
		{"Suspended", r.Suspended}, {"Getting slower", r.Slower}, {"Not checked", r.Unchecked}}
	return slices.DeleteFunc(all, func(g group) bool { return len(g.items) == 0 })
}

// gist is such as "4 objects, by kubectl-set and unknown".
func (e Entry) gist() string {
	managers := map[string]bool{}
	for _, object := range e.Objects {
		for _, field := range object.Fields {
			managers[field.By] = true
		}
	}
	if len(managers) == 0 {
		return message.Count(e.Count, "object")
	}
	return message.Count(e.Count, "object") + ", by " + message.List(slices.Sorted(maps.Keys(managers)), 3)
}

func (r *Report) name(ref snapshot.Ref, withKind bool) string {
	name := ref.Path()
	if withKind || ref.Kind == snapshot.WholeCluster {
		name = ref.String()
	}
	if len(r.Clusters) > 1 && ref.Kind != snapshot.WholeCluster {
		name += " in " + ref.Cluster
	}
	return name
}

func (r *Report) line(item Item) string {
	if item.Text == "" {
		return r.name(item.Object, true)
	}
	return r.name(item.Object, true) + " – " + item.Text
}

func (r *Report) headline() string {
	checked := message.Count(r.Checked, "release")
	switch {
	case len(r.Drift) > 0:
		return fmt.Sprintf("Drift in %d of %s.", len(r.Drift), checked)
	case len(r.Unchecked) > 0:
		return fmt.Sprintf("No drift found in %s, but not everything could be checked.", checked)
	default:
		return fmt.Sprintf("No drift in %s.", checked)
	}
}

func (r *Report) tone() message.Tone {
	switch {
	case len(r.Drift)+len(r.Incidents)+len(r.Slower)+len(r.Suspended) > 0:
		return message.Warning
	case len(r.Unchecked) > 0:
		return message.Plain
	default:
		return message.Good
	}
}

// Scheduled gives the messages of a slot that came at due: the summary, and its detail for the thread. A clean cluster
// gets one line.
func (r *Report) Scheduled(name string, due, now time.Time) []message.Document {
	late := ""
	if now.Sub(due) > lateAfter {
		late = "late: it was due " + due.Format("Mon 2 Jan 15:04 MST")
	}
	clusters := message.List(r.Clusters, namedInHead)
	if r.Clean() {
		text := fmt.Sprintf("%s is clean: no drift in %s.", clusters, message.Count(r.Checked, "release"))
		if late != "" {
			text += " This is " + late + "."
		}
		return []message.Document{{Tone: message.Good, Text: text}}
	}
	head := message.Document{Tone: r.tone(), Title: "Summary for " + clusters, Text: r.headline(), Context: []string{name}}
	if late != "" {
		head.Context = append(head.Context, late)
	}
	var facts []snapshot.Fact
	for _, g := range r.groups(now) {
		var names []string
		for _, item := range g.items {
			names = append(names, r.name(item.Object, false))
		}
		facts = append(facts, snapshot.Fact{Label: g.label, Text: message.List(slices.Compact(names), namedInHead)})
	}
	head.Sections = []message.Section{{Facts: facts}}
	return []message.Document{head, r.detail(now)}
}

// Document gives the whole summary as one answer.
func (r *Report) Document(title string, now time.Time) message.Document {
	document := r.detail(now)
	document.Tone, document.Title, document.Text, document.Context = r.tone(), title, r.headline(), r.Clusters
	return document
}

func (r *Report) detail(now time.Time) message.Document {
	var document message.Document
	var whole strings.Builder
	cut := false
	for _, g := range r.groups(now) {
		lines := make([]string, len(g.items))
		for i, item := range g.items {
			lines[i] = r.line(item)
		}
		whole.WriteString(g.label + "\n  " + strings.Join(lines, "\n  ") + "\n\n")
		if len(lines) > listedLines {
			lines, cut = append(lines[:listedLines], fmt.Sprintf("and %d more", len(lines)-listedLines)), true
		}
		document.Sections = append(document.Sections, message.Section{Heading: g.label, Items: lines})
	}
	var fields strings.Builder
	for _, entry := range r.Drift {
		if len(entry.Objects) > 0 {
			fields.WriteString(r.name(entry.Release, true) + "\n" + driftText(entry.Drift, now))
		}
	}
	switch text := fields.String(); {
	case cut || strings.Count(text, "\n") > listedLines || len(text) > 2500:
		document.Attachment = &message.Attachment{Name: "summary.txt", Type: "text", Content: message.Shorten(whole.String()+text, longestAttachment)}
	case text != "":
		document.Sections = append(document.Sections, message.Section{Heading: "What drifted", Code: strings.TrimSpace(text)})
	}
	return document
}
