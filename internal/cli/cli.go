// Package cli is the command line: flags in, text out.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/descent/descent"
	"github.com/descent/descent/internal/base/build"
	"github.com/descent/descent/internal/base/option"
	"github.com/descent/descent/internal/base/outfile"
	"github.com/descent/descent/internal/base/text"
)

const (
	exitFailure   = 1
	exitWrongCall = 2
)

// Main runs the process's command line and returns its exit status.
func Main() int {
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signals = append(signals, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), signals...)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends the process at once

	started := false // whether cobra accepted the call
	root := newRoot()
	for _, c := range root.Commands() {
		run := c.RunE
		c.RunE = func(c *cobra.Command, args []string) error {
			started = true
			divertMessages(c)
			return run(c, args)
		}
	}
	command, err := root.ExecuteContextC(ctx)
	switch {
	case err == nil:
		return 0
	case ctx.Err() != nil && (errors.Is(err, context.Canceled) || errors.Is(err, context.Cause(ctx))):
		fmt.Fprintln(os.Stderr, "descent: interrupted")
		return exitFailure
	case !started || isWrongCall(err):
		fmt.Fprintf(os.Stderr, "descent: %s\nSee %s --help.\n", strings.Join(strings.Fields(withFlags(err)), " "), command.CommandPath())
		return exitWrongCall
	}
	if pathErr, ok := err.(*fs.PathError); ok { //nolint:errorlint // a wrapped one has been worded already
		err = fmt.Errorf("cannot %s %s: %w", pathErr.Op, text.Plain(pathErr.Path), pathErr.Err)
	}
	fmt.Fprintln(os.Stderr, "descent:", withFlags(err))
	return exitFailure
}

// withFlags returns an error's message with flags in place of the library's options.
func withFlags(err error) string { return text.Harmless(option.Translate(err, option.Flag)) }

func newRoot() *cobra.Command {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{
		Use: "descent",
		Long: `descent trains linear models, with no learning rate to tune, and proves how
close each fit is to the optimum.`,
		Example: `  descent train churn.csv --target Churn -o churn.model
  descent eval churn.model june.csv
  descent predict churn.model july.csv -o predictions.csv`,
		Version:       build.Version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.AddCommand(trainCommand(), tuneCommand(), pathCommand(), predictCommand(), evalCommand(), inspectCommand(), reportCommand(),
		exportCommand(), serveCommand(), planCommand(), compareCommand(), sparkCommand(), sparkWorkerCommand(), pythonWorkerCommand(), versionCommand())
	for _, c := range root.Commands() {
		c.Flags().SortFlags = false
		c.DisableFlagsInUseLine = true
	}
	return root
}

// wrongCallf returns the error for a fault in the command line itself.
func wrongCallf(format string, args ...any) error { return option.Invalid(format, args...) }

func isWrongCall(err error) bool {
	return errors.Is(err, descent.ErrOptions) ||
		errors.Is(err, outfile.ErrIsInput) || errors.Is(err, outfile.ErrOtherKind)
}

// arguments accepts from least to most arguments; a negative most is no limit.
func arguments(least, most int) cobra.PositionalArgs {
	return func(c *cobra.Command, args []string) error {
		if len(args) < least || most >= 0 && len(args) > most {
			return fmt.Errorf("got %s, but the call is: %s", text.Plural(len(args), "argument"), c.UseLine())
		}
		return nil
	}
}

func warn(c *cobra.Command, format string, args ...any) {
	fmt.Fprintln(c.ErrOrStderr(), "descent: warning:", text.Harmless(fmt.Sprintf(format, args...)))
}
