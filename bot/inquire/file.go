package inquire

import (
	"context"
	"slices"

	"towline/bot/deploys"
	"towline/bot/diagnose"
	"towline/internal/fields"
	"towline/internal/redact"
	"towline/internal/snapshot"
	"towline/k8s/workload"
)

// Answer is the explanation of one object.
type Answer struct {
	Subject *snapshot.Object
	snapshot.Explanation
}

// WhyInFile explains the Flux objects and releases of a file, and the workloads that belong to none of them. Those that
// fail by themselves come first, then those that wait for another, and a finding is given once.
func (q Inquirer) WhyInFile(ctx context.Context, file *workload.File, wanted func(snapshot.Ref) bool) []Answer {
	var all []*snapshot.Evidence
	for _, subject := range file.Subjects {
		all = append(all, workload.Gather(ctx, file, subject, workload.Options{Logs: true, Follow: true}))
	}
	all = append(all, file.Strays(ctx, all)...)
	redactor := fileRedactor(file)
	var answers []Answer
	waits := map[snapshot.Ref]bool{}
	for _, evidence := range all {
		subject := evidence.Subject
		if !wanted(subject.Ref) {
			continue
		}
		e := diagnose.Explain(evidence, func(*snapshot.Evidence) *redact.Redactor { return redactor })
		e = joined(e, redactor.Explanation(deploys.ExplainRecords(q.Config, subject, file.Records(subject), q.Clock.Now())))
		answers, waits[subject.Ref] = append(answers, Answer{subject, e}), len(evidence.Upstream) > 0
	}
	rank := func(a Answer) int {
		switch {
		case len(a.Findings) == 0:
			return 4
		case diagnose.Silent(a.Findings[0]) || a.Impact == snapshot.ImpactSlow:
			return 3
		case waits[a.Subject.Ref] || a.Findings[0].Cause == diagnose.DependencyNotReady || a.Findings[0].Cause == diagnose.SourceNotReady:
			return 2
		case a.Findings[0].Cause == diagnose.Unknown || a.Findings[0].Cause == diagnose.WaitTimeout:
			return 1
		default:
			return 0
		}
	}
	slices.SortStableFunc(answers, func(a, b Answer) int { return rank(a) - rank(b) })
	return withoutRepeats(answers)
}

// withoutRepeats drops what an answer repeats of an earlier one, unless that is all that it says.
func withoutRepeats(answers []Answer) []Answer {
	said := map[[2]string]bool{}
	for i, answer := range answers {
		fresh := slices.DeleteFunc(slices.Clone(answer.Findings), func(f snapshot.Finding) bool { return said[[2]string{f.Cause, f.Object}] })
		if len(fresh) > 0 && len(fresh) < len(answer.Findings) {
			answers[i].Findings, answers[i].Excerpts = fresh, nil
		}
		for _, f := range fresh {
			said[[2]string{f.Cause, f.Object}] = true
		}
	}
	return answers
}

// fileRedactor knows the secrets that the file itself gives away.
func fileRedactor(file *workload.File) *redact.Redactor {
	redactor := redact.New()
	for _, object := range file.Objects {
		redactor.AddNames(object.GetName(), object.GetNamespace())
	}
	for _, object := range file.Objects {
		if object.GetKind() != "CustomResourceDefinition" && !workload.IsRecord(object) {
			redactor.AddObject(object.Object)
		}
		values, _ := fields.At(object.Object, "spec", "values").(snapshot.Values)
		redactor.AddPublicValues(values)
		references, _ := fields.At(object.Object, "spec", "valuesFrom").([]any)
		if slices.ContainsFunc(references, func(reference any) bool { return fields.TextAt(reference, "kind") == "Secret" }) {
			redactor.Distrust(redact.Untraced)
		}
	}
	return redactor
}
