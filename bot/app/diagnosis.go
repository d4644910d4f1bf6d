package app

import (
	"context"
	"slices"

	"towline/bot/diagnose"
	"towline/bot/incident"
	"towline/internal/redact"
	"towline/internal/snapshot"
	"towline/internal/stored"
	"towline/k8s/api"
	"towline/k8s/cluster"
	"towline/k8s/secrets"
	"towline/k8s/workload"
)

// explain says why an object fails, for its card. It never fails, but says what could not be read.
func (p *parts) explain(ctx context.Context, object *snapshot.Object) snapshot.Explanation {
	conn, err := p.clusters.Named(object.Cluster)
	if err != nil {
		return snapshot.Explanation{
			Findings: []snapshot.Finding{diagnose.Brief(object)}, Impact: snapshot.ImpactUnknown, ImpactText: "Unknown.",
			Facts: []snapshot.Fact{{Label: diagnose.NotReadLabel, Text: err.Error()}},
		}
	}
	evidence := workload.Gather(ctx, p.reader(conn), object, workload.Options{Logs: p.config.Incidents.Logs, Follow: true})
	explanation := diagnose.Recall(p.told(ctx, object.Ref)[incident.Failing], diagnose.Explain(evidence, p.secretsIn(ctx, conn)), object)
	if len(explanation.Findings) == 0 {
		explanation.Findings = []snapshot.Finding{diagnose.Brief(object)}
	}
	if !p.config.Incidents.Logs {
		return diagnose.WithoutLogs(explanation)
	}
	return explanation
}

// waitingOn says what a deploy that is under way waits for, or "" if that is unknown. It holds only names and counts.
func (p *parts) waitingOn(ctx context.Context, object *snapshot.Object) string {
	conn, err := p.clusters.Named(object.Cluster)
	if err != nil {
		return ""
	}
	return diagnose.Waiting(workload.Gather(ctx, p.reader(conn), object, workload.Options{}))
}

func (p *parts) reader(conn *cluster.Connection) workload.Live {
	return workload.Live{Conn: conn, Secrets: p.config.Watch.Secrets}
}

// redactor is usable whatever could not be read: it then hides more.
func (p *parts) redactor(ctx context.Context, conn *cluster.Connection, object *snapshot.Object) *redact.Redactor {
	ctx, cancel := context.WithTimeout(ctx, workload.MaxTime)
	defer cancel()
	redactor, err := secrets.Finder{Conn: conn, Off: !p.config.Watch.Secrets}.For(ctx, object)
	if err != nil {
		p.log.DebugContext(ctx, "not all secrets are known", "object", object.Key(), "error", err)
	}
	return redactor
}

func (p *parts) secretsIn(ctx context.Context, conn *cluster.Connection) diagnose.Secrets {
	return func(evidence *snapshot.Evidence) *redact.Redactor { return p.redactor(ctx, conn, evidence.Subject) }
}

// told gives what the subject's latest incident says, by class: its open concerns, and a replacement that is over.
func (p *parts) told(ctx context.Context, subject snapshot.Ref) map[incident.Class]snapshot.Explanation {
	if p.incidents == nil {
		return nil
	}
	incidents, err := p.incidents.Incidents(ctx)
	if err != nil {
		p.log.DebugContext(ctx, "incidents cannot be listed", "error", err)
	}
	var own []api.IncidentSpec
	for i := range incidents {
		if stored.Ref(incidents[i].Spec.Subject) == subject {
			own = append(own, incidents[i].Spec)
		}
	}
	slices.SortFunc(own, func(a, b api.IncidentSpec) int { return a.Opened.Compare(b.Opened.Time) })
	told := map[incident.Class]snapshot.Explanation{}
	for _, spec := range own {
		for _, concern := range spec.Concerns {
			if class := incident.Class(concern.Class); spec.State == api.Open && concern.Ended == nil || class == incident.Replaced {
				told[class] = explanationOf(concern)
			}
		}
	}
	return told
}

func explanationOf(concern api.Concern) snapshot.Explanation {
	e := snapshot.Explanation{Impact: snapshot.Impact(concern.Impact), ImpactText: concern.ImpactText, CommitURL: concern.CommitURL}
	for _, finding := range concern.Findings {
		finding.Evidence = append([]string{}, finding.Evidence...)
		e.Findings = append(e.Findings, snapshot.Finding(finding))
	}
	for _, fact := range concern.Facts {
		e.Facts = append(e.Facts, snapshot.Fact(fact))
	}
	for _, excerpt := range concern.Excerpts {
		e.Excerpts = append(e.Excerpts, snapshot.Excerpt(excerpt))
	}
	return e
}
