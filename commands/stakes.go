package commands

import (
	"context"
	"fmt"
	"regexp"
	"slices"

	"towline/internal/message"
	"towline/internal/snapshot"
)

// Content is one object of a release.
type Content struct{ Group, Kind, Name string }

// remedy is what Flux does to a release after a failed attempt.
type remedy int

const (
	noRemedy remedy = iota
	rollBack
	uninstall
	// uninstallIfRetried is an uninstall strategy with no retries, which the next edit of the retries would set off.
	uninstallIfRetried
)

// installsNext reports whether Flux's next attempt is an install. A failed record is upgraded, even if it was the
// install that failed.
func installsNext(release *snapshot.Object) bool {
	latest := release.Helm.Latest()
	return latest.Number == 0 || latest.Status == snapshot.StatusUninstalled
}

// remedyOf works out what would follow if the release's next attempt failed.
func remedyOf(release *snapshot.Object) remedy {
	policy := release.Helm.Upgrade
	if installsNext(release) {
		policy = release.Helm.Install
	}
	remediates := policy.Retries != 0 || policy.RemediateLastFailure
	switch {
	case policy.RetryOnFailure:
		return noRemedy
	case policy.Remediation == "uninstall" && remediates:
		return uninstall
	case policy.Remediation == "uninstall" && !installsNext(release):
		return uninstallIfRetried
	case remediates && slices.ContainsFunc(release.Helm.History, func(r snapshot.Revision) bool { return r.Status.Good() }):
		return rollBack
	default:
		return noRemedy // without a good revision, Flux stalls on MissingRollbackTarget
	}
}

var (
	// dataGroups are the API groups of operators and cloud controllers whose objects keep data.
	dataGroups = regexp.MustCompile(`postgres|cnpg|zalan\.do|stackgres|mysql|mariadb|percona|mongo|redis|valkey|dragonfly|cassandra|` +
		`k8ssandra|scylla|cockroach|crdb|clickhouse|elastic|opensearch|kafka|strimzi|rabbitmq|couch|kubedb|kubeblocks|etcd|min\.io|` +
		`tidb|pingcap|vitess|planetscale|neo4j|arango|ceph|(^|\.)(rds|sql|dbfor\w+|dynamodb|s3|spanner|documentdb|databases?)\.`)
	dataKinds = regexp.MustCompile(`^(StatefulSet|PersistentVolume(Claim)?|Prometheus|VMCluster|VMSingle)$|Database|^DB[A-Z]|DB$|SQL|Postgres`)
	// sideKinds go with a database without holding its data.
	sideKinds = regexp.MustCompile(`Backup|User$|Role$|Grant$|Pooler$|Monitor$|Kibana$`)
)

func (c Content) holdsData() bool {
	return (dataKinds.MatchString(c.Kind) || dataGroups.MatchString(c.Group)) && !sideKinds.MatchString(c.Kind)
}

// guardRetry gives a command that retries its object the guards of reset: its approval rule where the release is
// failing, and its risks.
func (a Actions) guardRetry(ctx context.Context, call *Call) (risks []string) {
	object := call.Object
	if object.Kind == snapshot.HelmRelease && !object.Condition(snapshot.Ready).True() {
		call.implied = append(call.implied, deed{"reset", object.Ref})
	}
	return a.stakes(ctx, call, object)
}

// stakes says what another failure of an object would cost, where that is worth a second thought.
func (a Actions) stakes(ctx context.Context, call *Call, release *snapshot.Object) []string {
	if release.Kind != snapshot.HelmRelease {
		return nil
	}
	remedy := remedyOf(release)
	if remedy == noRemedy {
		return nil
	}
	contents, err := a.Contents(ctx, release)
	var data []string
	for _, content := range contents {
		if content.holdsData() {
			data = append(data, content.Kind+" "+content.Name)
		}
	}
	slices.Sort(data)
	holding := ""
	if err != nil {
		holding = " Whether it holds data is unknown, because its objects could not be read."
	} else if len(data) > 0 {
		holding = " It holds data in " + a.Redactors(ctx, release).Name(message.List(data, 5)) + "."
	}
	name := call.describe(release.Ref)
	switch {
	case remedy == uninstall && release.Helm.DeletionPropagation == "orphan":
		return []string{fmt.Sprintf("If %s fails again, Flux will uninstall it. That deletes its objects, and leaves what they own.%s", name, holding)}
	case remedy == uninstall:
		return []string{fmt.Sprintf("If %s fails again, Flux will uninstall it. That deletes its objects and any volumes that they own.%s", name, holding)}
	case remedy == uninstallIfRetried:
		return []string{fmt.Sprintf("%s mends a failed upgrade by an uninstall. With no retries set Flux should only stall, but any retry would delete its objects.%s", name, holding)}
	case holding != "":
		return []string{fmt.Sprintf("If %s fails again, Flux will roll it back, which does not undo changes to data.%s", name, holding)}
	default:
		return nil
	}
}
