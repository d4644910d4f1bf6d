package helm

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"towline/internal/snapshot"
	"towline/k8s/cluster"
)

// HookProgress asks the cluster about a hook that its record shows as running, since Helm saves a hook's end only with
// its next write. It gives the hook's end, or that it still runs, or neither where the cluster cannot tell.
func HookProgress(ctx context.Context, conn *cluster.Connection, namespace string, hook snapshot.Hook) (ended time.Time, running bool) {
	switch hook.Kind {
	case "Job":
		job, err := conn.Core.BatchV1().Jobs(namespace).Get(ctx, hook.Name, metav1.GetOptions{})
		if err != nil || job.DeletionTimestamp != nil {
			return time.Time{}, false
		}
		if job.Status.CompletionTime == nil {
			return time.Time{}, true
		}
		ended = job.Status.CompletionTime.Time
	case "Pod":
		pod, err := conn.Core.CoreV1().Pods(namespace).Get(ctx, hook.Name, metav1.GetOptions{})
		if err != nil || pod.DeletionTimestamp != nil {
			return time.Time{}, false
		}
		if pod.Status.Phase != corev1.PodSucceeded {
			return time.Time{}, true
		}
		for _, container := range pod.Status.ContainerStatuses {
			if done := container.State.Terminated; done != nil && done.FinishedAt.After(ended) {
				ended = done.FinishedAt.Time
			}
		}
	}
	if ended.Before(hook.Started.Truncate(time.Second)) {
		return time.Time{}, false
	}
	return ended, false
}
