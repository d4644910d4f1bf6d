package digest

import (
	"fmt"
	"strings"
	"time"

	"towline/internal/message"
	"towline/internal/snapshot"
)

// A message lists at most so many lines. The rest is attached.
const listedLines = 20

// DriftDocument tells the drift of one release.
func DriftDocument(drift snapshot.Drift, now time.Time) message.Document {
	release := drift.Release
	document := message.Document{Tone: message.Warning, Title: release.Name + " has drifted", Context: []string{release.Cluster, release.String()}}
	basis := "its inventory"
	if drift.Revision > 0 {
		basis = fmt.Sprintf("revision %d", drift.Revision)
	}
	switch objects := message.Count(drift.Checked, "object"); {
	case len(drift.Objects) > 0:
		document.Text = fmt.Sprintf("%d of %s no longer as in %s.", len(drift.Objects), objects, basis)
	case len(drift.Unchecked) > 0:
		document.Tone, document.Title = message.Plain, release.Name+" was not fully checked"
		document.Text = fmt.Sprintf("No drift from %s in the %s that could be checked.", basis, objects)
	default:
		document.Tone, document.Title = message.Good, release.Name+" has no drift"
		document.Text = fmt.Sprintf("Compared %s with %s.", objects, basis)
	}
	left := listedLines
	for _, object := range drift.Objects {
		lines := objectLines(object, now)
		if left > 0 {
			document.Sections = append(document.Sections, message.Section{Heading: object.String(), Items: lines[:min(len(lines), left)]})
		}
		left -= len(lines)
	}
	if left < 0 {
		document.Attachment = &message.Attachment{Name: release.Name + "-drift.txt", Type: "text", Content: driftText(drift, now)}
	}
	if len(drift.Unchecked) > 0 {
		document.Sections = append(document.Sections, message.Section{Heading: "Not checked", Items: drift.Unchecked})
	}
	if release.Kind == snapshot.Kustomization {
		document.Sections = append(document.Sections, message.Section{Text: "To compare the fields too: diff --pending"})
	}
	return document
}

func objectLines(object snapshot.DriftedObject, now time.Time) []string {
	switch object.State {
	case snapshot.DriftMissing:
		return []string{"missing, deleted by " + snapshot.UnknownManager}
	case snapshot.DriftCorrected:
		return []string{fmt.Sprintf("Flux keeps putting it back, at least %d times lately", object.Corrections)}
	default:
		var lines []string
		for _, field := range object.Fields {
			lines = append(lines, fieldLine(field, now))
		}
		return lines
	}
}

func fieldLine(field snapshot.DriftedField, now time.Time) string {
	who := "by " + field.By
	if !field.At.IsZero() {
		who += ", " + message.Duration(now.Sub(field.At)) + " ago"
	}
	oneLine := strings.NewReplacer("\n", "⏎").Replace
	switch {
	case field.Secret && field.Removed:
		return fmt.Sprintf("%s removed %s", field.Path, who)
	case field.Secret:
		return fmt.Sprintf("%s changed %s (hidden)", field.Path, who)
	case field.Removed:
		return fmt.Sprintf("%s removed %s (wanted %s)", field.Path, who, oneLine(field.Wanted))
	case field.Wanted == "":
		return fmt.Sprintf("%s added %s (found %s)", field.Path, who, oneLine(field.Found))
	default:
		return fmt.Sprintf("%s changed %s (wanted %s, found %s)", field.Path, who, oneLine(field.Wanted), oneLine(field.Found))
	}
}

func driftText(drift snapshot.Drift, now time.Time) string {
	var text strings.Builder
	for _, object := range drift.Objects {
		text.WriteString("  " + object.String() + "\n    " + strings.Join(objectLines(object, now), "\n    ") + "\n")
	}
	return text.String()
}
