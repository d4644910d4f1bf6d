package config

import (
	"path"
	"slices"

	"towline/internal/snapshot"
)

// Route sends the alerts that it matches to a channel. The first route that matches wins.
type Route struct {
	// Clusters are patterns of cluster names. Empty means all.
	Clusters []string `json:"clusters,omitempty"`
	// Namespaces are patterns of namespaces. Empty means all.
	Namespaces []string `json:"namespaces,omitempty"`
	// Selector is a label selector.
	Selector string `json:"selector,omitempty"`
	// Kinds are kinds such as HelmRelease, or Helm for a plain Helm release. Empty means all.
	Kinds []snapshot.Kind `json:"kinds,omitempty"`
	// Impacts are any of down, degraded, old-version, slow and unknown. Empty means all.
	Impacts []snapshot.Impact `json:"impacts,omitempty"`
	// Channel is an ID or a #name. The default is slack.channel.
	Channel string `json:"channel,omitempty"`
	// Mention holds the Slack user or user group IDs to notify.
	Mention []string `json:"mention,omitempty"`
}

// Channel allows the towline.dev/channel annotation to choose a channel, and may confine it.
type Channel struct {
	// Channel is an ID or a #name.
	Channel string `json:"channel"`
	// Namespaces are patterns that confine the channel: commands there reach no other namespace. Empty means all.
	Namespaces []string `json:"namespaces,omitempty"`
}

// Links are URL templates for cards. They may use {cluster}, {namespace}, {name}, {kind} and {cause}.
type Links struct {
	// Runbook leads to a runbook.
	Runbook string `json:"runbook,omitempty"`
	// Dashboard leads to a dashboard.
	Dashboard string `json:"dashboard,omitempty"`
}

// Matches reports whether name fits one of the patterns. No patterns match everything.
func Matches(patterns []string, name string) bool {
	return len(patterns) == 0 || slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, _ := path.Match(pattern, name) // patterns are checked when the file is loaded
		return matched
	})
}
