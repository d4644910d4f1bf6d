package app

import (
	"towline/bot/deploys"
	"towline/bot/incident"
	"towline/bot/replaced"
	"towline/commands"
)

func (p *parts) deployTimes() *deploys.Times {
	return &deploys.Times{Config: p.config, Clusters: p.clusters, Objects: p.objects, Store: p.store, Clock: p.clock}
}

// deployExaminer remembers what it has seen, so each term of work needs its own.
func (p *parts) deployExaminer() *deploys.Examiner {
	examiner := deploys.NewExaminer(p.deployTimes(), p.metrics, p.log)
	examiner.WaitingOn = p.inquirer().Waiting
	return examiner
}

func (p *parts) replacedObserver() incident.Observer { return replaced.New() }

func (p *parts) timingCommands() []commands.Command {
	times := p.deployTimes()
	return []commands.Command{commands.History(times), commands.Accept(times)}
}
