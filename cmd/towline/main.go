// Towline tells a team in Slack when a Flux or Helm release stalls or deploys slowly, says why, and lets them act under
// their own Kubernetes rights.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	_ "time/tzdata" // schedules name time zones, and the image may hold none

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"k8s.io/klog/v2"
)

func main() {
	// client-go reports each retry through klog. Towline says once, in its own words, what could not be done.
	klog.SetLogger(logr.Discard())
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	os.Exit(execute(ctx, newRoot(), os.Args[1:]))
}

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:   "towline",
		Short: "Towline says when a Flux or Helm release stalls or deploys slowly, and why",
		Long: "Towline says when a Flux or Helm release stalls or deploys slowly, and why.\n\n" +
			"Exit status: 0 done, 1 could not be done, 2 bad usage or input.",
		Version:       version(),
		Args:          refuseUnknownCommand,
		RunE:          func(root *cobra.Command, _ []string) error { return root.Help() },
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetFlagErrorFunc(explainFlag)
	root.AddCommand(
		newCheckConfigCommand(),
		newDoctorCommand(),
		newManifestCommand(),
		newRunCommand(),
		newWatchCommand(),
		newVersionCommand(),
	)
	root.AddCommand(chatCommands()...)
	return root
}
