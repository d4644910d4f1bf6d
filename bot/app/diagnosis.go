package app

import (
	"context"

	"towline/bot/afterdeploy"
	"towline/bot/incident"
	"towline/bot/inquire"
	"towline/commands"
	"towline/internal/redact"
	"towline/internal/snapshot"
)

func (p *parts) inquirer() inquire.Inquirer {
	return inquire.Inquirer{
		Config: p.config, Clusters: p.clusters, Incidents: p.incidents.Incidents, Timing: p.deployTimes().Explain, Clock: p.clock, Log: p.log,
	}
}

func (p *parts) diagnosisCommands() []commands.Command {
	inquirer := p.inquirer()
	return []commands.Command{commands.Why(inquirer), commands.LogsCommand(inquirer), commands.ShowHealthExpr(inquirer)}
}

func (p *parts) crashExaminer() incident.Examiner {
	return afterdeploy.New(p.config.Incidents.AfterDeploy.Duration, p.inquirer())
}

func (p *parts) redactorOf(ctx context.Context, object *snapshot.Object) *redact.Redactor {
	return p.inquirer().Redactor(ctx, object)
}
