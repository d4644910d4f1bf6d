package config

import (
	"cmp"
	"net/url"
	"strings"

	"towline/internal/message"
	"towline/internal/snapshot"
)

// For gives the links of a card about subject. The cause may be empty.
func (l Links) For(subject snapshot.Ref, cause string) []message.Link {
	var links []message.Link
	for _, link := range []message.Link{{Label: "Runbook", URL: l.Runbook}, {Label: "Dashboard", URL: l.Dashboard}} {
		if link.URL != "" {
			links = append(links, message.Link{Label: link.Label, URL: expand(link.URL, subject, cause)})
		}
	}
	return links
}

func expand(template string, subject snapshot.Ref, cause string) string {
	// %20 stands for a space in a path as well as in a query.
	escape := func(value string) string { return strings.ReplaceAll(url.QueryEscape(value), "+", "%20") }
	return strings.NewReplacer(
		"{cluster}", escape(subject.Cluster), "{namespace}", escape(subject.Namespace), "{name}", escape(subject.Name),
		"{kind}", escape(string(subject.Kind)), "{cause}", escape(cmp.Or(cause, "unknown")),
	).Replace(template)
}
