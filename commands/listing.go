package commands

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"sync"

	"towline/internal/snapshot"
)

// Objects lists the objects of the command's kinds that its right Permits, in order. Unread names the clusters that
// could not be listed or could not check rights; if none could, that is an error.
func (c *Call) Objects(ctx context.Context) (objects []*snapshot.Object, unread []string, err error) {
	return c.list(ctx, func(object *snapshot.Object) bool {
		return c.command.takes(object.Kind) && (c.kind == "" || c.kind == object.Kind) && c.Permits(ctx, c.command.Right, object)
	})
}

// list asks all clusters at once, so that one which hangs is waited for only once.
func (c *Call) list(ctx context.Context, keep func(*snapshot.Object) bool) (objects []*snapshot.Object, unread []string, err error) {
	var mu sync.Mutex
	var asking sync.WaitGroup
	clusters := c.clusters()
	for _, cluster := range clusters {
		asking.Go(func() {
			listed, listErr := c.runner.Objects.List(ctx, cluster, c.Namespace)
			kept := slices.DeleteFunc(slices.Clone(listed), func(object *snapshot.Object) bool { return !keep(object) })
			mu.Lock()
			defer mu.Unlock()
			objects = append(objects, kept...)
			if failure := cmp.Or(listErr, c.rights.failure(cluster)); failure != nil {
				unread, err = append(unread, cluster), failure
			}
		})
	}
	asking.Wait()
	if len(unread) == len(clusters) {
		return nil, unread, err
	}
	slices.SortFunc(objects, func(a, b *snapshot.Object) int { return snapshot.CompareRefs(a.Ref, b.Ref) })
	slices.Sort(unread)
	return objects, unread, nil
}

// clusters names the clusters that the call covers.
func (c *Call) clusters() []string {
	if c.Cluster != "" {
		return []string{c.Cluster}
	}
	return c.runner.clusters()
}

// describe names an object in a sentence, with its cluster where there are several.
func (c *Call) describe(ref snapshot.Ref) string {
	where := ""
	if len(c.runner.clusters()) > 1 {
		where = " in " + ref.Cluster
	}
	switch {
	case ref.Kind == snapshot.WholeCluster || ref.Name == "" && ref.Namespace == "":
		return "cluster " + ref.Cluster
	case ref.Name == "":
		return "namespace " + ref.Namespace + where
	default:
		return ref.String() + where
	}
}

// spell gives an object as it is typed in a command.
func (c *Call) spell(ref snapshot.Ref) string {
	if len(c.runner.clusters()) > 1 {
		return ref.Target() + " --cluster " + ref.Cluster
	}
	return ref.Target()
}

// longestList is how many lines a list in a message may have.
const longestList = 20

// cut shortens a list of lines, and says how many it left out.
func cut(lines []string, most int) []string {
	if len(lines) <= most {
		return lines
	}
	return append(lines[:most:most], "and "+strconv.Itoa(len(lines)-most)+" more")
}
