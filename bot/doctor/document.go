package doctor

import (
	"towline/internal/message"
	"towline/internal/snapshot"
)

var symbols = map[Status]string{OK: "✓", Warning: "!", Failed: "✗", Skipped: "-"}

// Document gives the report for people, with a section for each area.
func (r Report) Document() message.Document {
	var sections []message.Section
	counts := map[Status]int{}
	for _, check := range r.Checks {
		if len(sections) == 0 || sections[len(sections)-1].Heading != check.Area {
			sections = append(sections, message.Section{Heading: check.Area})
		}
		section := &sections[len(sections)-1]
		section.Facts = append(section.Facts, snapshot.Fact{Label: symbols[check.Status] + " " + check.Name, Text: check.Detail})
		counts[check.Status]++
	}
	document := message.Document{Tone: message.Good, Title: "Towline is ready to work", Sections: sections}
	switch {
	case counts[Failed] > 0:
		document.Tone, document.Title = message.Broken, message.Count(counts[Failed], "check")+" failed"
	case counts[Warning] > 0:
		document.Tone, document.Title = message.Warning, "Towline can work, with "+message.Count(counts[Warning], "warning")
	}
	return document
}
