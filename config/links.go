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

var placeholders = []string{"{cluster}", "{namespace}", "{name}", "{kind}", "{cause}"}

func expand(template string, subject snapshot.Ref, cause string) string {
	for i, value := range []string{subject.Cluster, subject.Namespace, subject.Name, string(subject.Kind), cmp.Or(cause, "unknown")} {
		// %20 stands for a space in a path as well as in a query.
		template = strings.ReplaceAll(template, placeholders[i], strings.ReplaceAll(url.QueryEscape(value), "+", "%20"))
	}
	return template
}
