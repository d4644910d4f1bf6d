package app

import (
	"context"

	"towline/bot/compare"
	"towline/bot/digest"
	"towline/bot/survey"
	"towline/commands"
	"towline/internal/message"
)

func (p *parts) changeCommands() []commands.Command {
	comparer := compare.Comparer{Clusters: p.clusters, SecretsOff: !p.config.Watch.Secrets, Clock: p.clock}
	surveyor := p.surveyor()
	return []commands.Command{commands.DiffCommand(comparer), commands.Drift(surveyor), commands.Digest(surveyor)}
}

func (p *parts) surveyor() *survey.Surveyor {
	surveyor := &survey.Surveyor{Clusters: p.clusters, SecretsOff: !p.config.Watch.Secrets, Clock: p.clock, Slower: p.slower}
	if p.incidents != nil {
		surveyor.Incidents = p.incidents.Incidents
	}
	return surveyor
}

func (p *parts) slower(ctx context.Context) ([]digest.Item, error) {
	releases, err := p.deployTimes().Slower(ctx)
	items := make([]digest.Item, len(releases))
	for i, release := range releases {
		items[i] = digest.Item{Object: release.Release, Text: release.Text}
	}
	return items, err
}

// postDigests posts the scheduled summaries until ctx ends. Without a store it has nowhere to note a slot, and posts none.
func (p *parts) postDigests(ctx context.Context, sender message.Sender) {
	if p.store == nil {
		<-ctx.Done()
		return
	}
	scheduler := &survey.Scheduler{Config: p.config, Surveyor: p.surveyor(), Objects: p.objects, Digests: p.store.Digests,
		Sender: sender, Clock: p.clock, Log: p.log}
	scheduler.Run(ctx)
}
