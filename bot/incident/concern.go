package incident

import (
	"cmp"
	"reflect"
	"slices"
	"time"

	"towline/internal/message"
	"towline/internal/snapshot"
	"towline/k8s/api"
)

// The longest texts that are stored, in bytes.
const (
	longestText    = 1200
	longestExcerpt = 2500
)

// classesByGravity orders the concerns of one incident.
var classesByGravity = []Class{Unreachable, Failing, Crashing, Pending, Replaced, Slow, Unreadable, Creeping}

func openConcerns(in *api.Incident) []api.Concern {
	var open []api.Concern
	for _, concern := range in.Spec.Concerns {
		if concern.Ended == nil {
			open = append(open, concern)
		}
	}
	return open
}

// concernOf returns the incident's concern of that class, open or ended, or nil. The incident may be nil.
func concernOf(in *api.Incident, class Class) *api.Concern {
	if in == nil {
		return nil
	}
	for i := range in.Spec.Concerns {
		if Class(in.Spec.Concerns[i].Class) == class {
			return &in.Spec.Concerns[i]
		}
	}
	return nil
}

func hasOpen(in *api.Incident, class Class) bool {
	concern := concernOf(in, class)
	return concern != nil && concern.Ended == nil
}

// setConcern adds or replaces the concern of its class.
func (l *Ledger) setConcern(in *api.Incident, concern api.Concern) {
	existing := concernOf(in, Class(concern.Class))
	switch {
	case existing == nil:
		in.Spec.Concerns = append(first(in.Spec.Concerns, len(classesByGravity)-1), concern)
	case reflect.DeepEqual(*existing, concern):
		return
	default:
		*existing = concern
	}
	sortConcerns(in)
	l.touch(in)
}

func sortConcerns(in *api.Incident) {
	rank := func(concern api.Concern) int {
		gravity := slices.Index(classesByGravity, Class(concern.Class))
		if concern.Ended != nil {
			return gravity + len(classesByGravity)
		}
		return gravity
	}
	slices.SortFunc(in.Spec.Concerns, func(a, b api.Concern) int { return rank(a) - rank(b) })
}

// explained returns the concern with an explanation in it, cut to what may be stored.
func explained(concern api.Concern, explanation snapshot.Explanation) api.Concern {
	short := func(text string) string { return message.Shorten(text, longestText) }
	concern.Impact = string(cmp.Or(explanation.Impact, snapshot.ImpactUnknown))
	concern.ImpactText, concern.CommitURL = short(explanation.ImpactText), short(explanation.CommitURL)
	concern.Findings, concern.Facts, concern.Excerpts = nil, nil, nil
	for _, f := range first(explanation.Findings, 5) {
		finding := api.Finding{Cause: f.Cause, Object: short(f.Object), Summary: short(f.Summary), Advice: short(f.Advice), ResetHelps: f.ResetHelps}
		for _, evidence := range first(f.Evidence, 10) {
			finding.Evidence = append(finding.Evidence, short(evidence))
		}
		concern.Findings = append(concern.Findings, finding)
	}
	for _, fact := range first(explanation.Facts, 10) {
		concern.Facts = append(concern.Facts, api.Labelled{Label: fact.Label, Text: short(fact.Text)})
	}
	for _, excerpt := range first(explanation.Excerpts, 4) {
		concern.Excerpts = append(concern.Excerpts, api.Labelled{Label: excerpt.Label, Text: message.Shorten(excerpt.Text, longestExcerpt)})
	}
	return concern
}

func summaryOf(concern api.Concern) string {
	if len(concern.Findings) == 0 {
		return ""
	}
	return concern.Findings[0].Summary
}

func (l *Ledger) applyReport(report Report, now time.Time) {
	in := l.open[report.Subject]
	wasOpen := hasOpen(in, report.Class)
	if !wasOpen && (report.Ending != "" && !report.Announce || !l.reportsOn(report.Subject)) {
		return
	}
	concern := api.Concern{Class: string(report.Class), Headline: report.Headline, Opened: stamp(now)}
	if wasOpen {
		concern = *concernOf(in, report.Class)
		concern.Headline = cmp.Or(report.Headline, concern.Headline)
	}
	if !wasOpen || len(report.Explanation.Findings) > 0 {
		concern = explained(concern, report.Explanation)
	}
	if !wasOpen {
		in = l.openFor(report, concern, now)
	}
	l.setConcern(in, concern)
	for _, news := range report.News {
		if l.isNews(in, string(report.Class)+" "+news.Key) && wasOpen {
			l.reply(in, api.Reply{Text: news.Text, Code: news.Code}, now)
		}
	}
	if report.Ending == "" {
		return
	}
	if in.Spec.Thread.Route == "" && report.Announce && l.snoozedUntil(report.Subject, now) == nil {
		// The card says how it ended, so it is placed only after closing, when no reply is queued.
		defer l.placeOne(in, outlook{}, now)
	}
	l.end(in, report.Class, message.Shorten(report.Ending, longestText), now)
}

// openFor finds the thread for a new concern, and tells it there unless a new card will.
func (l *Ledger) openFor(report Report, concern api.Concern, now time.Time) *api.Incident {
	in, lead := l.open[report.Subject], report.Subject.Name+" "+report.Headline+"."
	if in == nil {
		in = l.reopen(cmp.Or(report.ReopenWithin, l.rules.ReopenWithin), now, func(closed *api.Incident) bool {
			return subjectOf(closed) == report.Subject && concernOf(closed, report.Class) != nil
		}, report.Subject)
		lead = "Again: " + lead
	}
	if in == nil {
		return l.create(report.Subject, now)
	}
	l.reply(in, api.Reply{Tone: string(toneOf(concern)), Text: lead + " " + summaryOf(concern), Mentions: in.Spec.Thread.Mentions}, now)
	return in
}

func (l *Ledger) reportsOn(subject snapshot.Ref) bool {
	object := l.tracker.Object(subject)
	return subject.Kind == snapshot.WholeCluster || object != nil && !object.Suspended && l.tracker.Includes(object)
}
