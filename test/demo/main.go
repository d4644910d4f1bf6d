// Command demo runs the real bot against a real API server and the Slack stand-in, all on loopback, and plays recorded
// failures for a newcomer to answer.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"sync"
	"syscall"

	"github.com/go-logr/logr"
	"k8s.io/klog/v2"
)

func main() {
	// client-go complains on stderr of each read that Ctrl-C cuts short.
	klog.SetLogger(logr.Discard())
	address := flag.String("address", "", "the loopback address of the page, such as 127.0.0.1:8080 (default: a free port)")
	if flag.Parse(); flag.NArg() > 0 {
		flag.Usage()
		os.Exit(2)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	// A second Ctrl-C does not wait for the clean-up.
	context.AfterFunc(ctx, stop)
	fmt.Println("Starting a Kubernetes API server, Towline and a stand-in for Slack…")
	err := host(ctx, func(p *program) {
		d := newDemo(p, *address)
		fmt.Printf("\nOpen %s\n\nCtrl-C ends the demo and removes its data.\n", d.Slack.URL())
		d.run()
	})
	if err != nil {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
	fmt.Println("\nThe demo has ended.")
}

// program is to the lab what a test would be.
type program struct {
	ctx      context.Context
	fail     context.CancelCauseFunc
	cleanups []func()
}

type failure struct{ error }

// host runs body until it returns, and then its clean-ups. What goes wrong only because ctx has ended is no failure.
func host(ctx context.Context, body func(*program)) error {
	p := &program{}
	p.ctx, p.fail = context.WithCancelCause(ctx)
	apart(func() { body(p) })
	p.fail(nil)
	for _, cleanup := range slices.Backward(p.cleanups) {
		apart(cleanup)
	}
	if failed, found := errors.AsType[failure](context.Cause(p.ctx)); found {
		return failed
	}
	return nil
}

// apart gives work a goroutine that Fatalf may end, and waits for it.
func apart(work func()) {
	var running sync.WaitGroup
	running.Go(work)
	running.Wait()
}

func (p *program) Helper()                  {}
func (p *program) Name() string             { return "demo" }
func (p *program) Context() context.Context { return p.ctx }
func (p *program) Cleanup(cleanup func())   { p.cleanups = append(p.cleanups, cleanup) }

func (p *program) Fatalf(format string, args ...any) {
	p.fail(failure{fmt.Errorf(format, args...)})
	runtime.Goexit()
}
