package metrics

import "github.com/prometheus/client_golang/prometheus"

// mostBaselines is how many releases get a series of their own.
const mostBaselines = 100

type definition struct {
	name, help string
	labels     []string
}

var (
	deployDuration = definition{"towline_deploy_duration_seconds", "How long finished deploys took.", []string{"cluster", "kind", "outcome"}}
	baselineTime   = definition{"towline_baseline_seconds", "The usual deploy time of the 100 slowest releases.", []string{"cluster", "kind", "release_namespace", "release"}}
	baselineCount  = definition{"towline_baselines", "Releases with enough deploys to have a baseline.", []string{"cluster"}}
	openIncidents  = definition{"towline_open_incidents", "Incidents that are open.", []string{"cluster", "impact"}}
	commandsRun    = definition{"towline_commands_total", "Commands, by how they ended.", []string{"command", "outcome"}}
	deliveries     = definition{"towline_slack_deliveries_total", "Tries to post or edit a message, delivered or failed.", []string{"operation", "outcome"}}
	undelivered    = definition{"towline_undelivered_messages", "Messages that wait to be delivered.", nil}
	undeliveredAge = definition{"towline_oldest_undelivered_seconds", "How long the oldest undelivered message has waited, or 0.", nil}
	leader         = definition{"towline_leader", "1 on the replica that is at work, 0 on a standby.", nil}
	reachable      = definition{"towline_cluster_reachable", "1 while the cluster's API server answers, otherwise 0.", []string{"cluster"}}
)

func (d definition) gauge(value float64, labels ...string) prometheus.Metric {
	description := prometheus.NewDesc(d.name, d.help, d.labels, nil)
	metric, err := prometheus.NewConstMetric(description, prometheus.GaugeValue, value, labels...)
	if err != nil {
		return prometheus.NewInvalidMetric(description, err)
	}
	return metric
}
