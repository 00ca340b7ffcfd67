package main

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"reconcile/internal/app"
	"reconcile/internal/config"
	"reconcile/reconcile"
	"reconcile/reconcile/engine"
	"reconcile/sources"
)

// cli holds the flags that every command shares.
type cli struct{ configPath string }

func newRootCommand() *cobra.Command {
	c := &cli{}
	root := c.newRunCommand()
	root.SilenceUsage, root.SilenceErrors, root.Version = true, true, programVersion()
	root.PersistentFlags().StringVar(&c.configPath, "config", "reconcile.yaml", "the config `file`")
	root.AddCommand(
		group("actions", "See, release, refuse, tick off or deliver actions", append(c.newActionsCommands(), c.newSendCommands()...)...),
		group("mismatches", "See open mismatches, or close one", c.newMismatchesListCommand(), c.newResolveCommand()),
		group("files", "See which files came, waive one, or read some again", c.newFilesListCommand(), c.newWaiveCommand(), c.newRereadCommand()),
		group("audit", "Export or verify the trail of people's decisions", c.newAuditListCommand(), c.newAuditVerifyCommand()),
		group("keys", "Look after the ledger's idempotency keys", c.newPurgeCommand()),
		group("ledger", "Look after the ledger's tables", c.newSchemaCommand()),
		c.newExplainCommand(), c.newWaitingCommand(), c.newRunsCommand(), newInspectCommand(c.sourceSettings),
	)
	root.AddCommand(c.newUnattendedCommands()...)
	root.AddCommand(newDemoCommands()...)
	root.InitDefaultCompletionCmd()
	c.addCompletions(root)
	enforceUsage(root)
	return root
}

func group(name, short string, commands ...*cobra.Command) *cobra.Command {
	parent := &cobra.Command{Use: name, Short: short}
	parent.AddCommand(commands...)
	return parent
}

// enforceUsage makes a mistyped command or a stray argument an error, which
// cobra alone does not, and gives each command's own errors their exit status.
func enforceUsage(command *cobra.Command) {
	if command.Args == nil || command.HasSubCommands() {
		command.Args = noArguments
	}
	run := command.RunE
	command.RunE = func(cmd *cobra.Command, args []string) error {
		if run == nil {
			_ = cmd.Usage() // the error below says all that matters
			return usageErrorf("%s needs one of the commands above", cmd.CommandPath())
		}
		return withStatus(run(cmd, args))
	}
	for _, child := range command.Commands() {
		enforceUsage(child)
	}
}

func noArguments(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	hint := "see `" + cmd.CommandPath() + " --help`"
	cmd.SuggestionsMinimumDistance = 2
	if _, err := reconcile.ParseDate(args[0]); err == nil && cmd.Flags().Lookup("date") != nil {
		hint = "did you mean --date " + args[0] + "?"
	} else if near := cmd.SuggestionsFor(args[0]); len(near) > 0 {
		hint = "did you mean " + strings.Join(near, " or ") + "?"
	}
	return fmt.Errorf("%s takes no %s; %s", cmd.CommandPath(), reconcile.Quote(args[0]), hint)
}

func withStatus(err error) error {
	_, hasStatus := errors.AsType[exitError](err)
	_, isUsage := errors.AsType[engine.UsageError](err)
	switch {
	case err == nil || hasStatus:
		return err
	case isUsage:
		return exitError{exitUsage, err}
	case errors.Is(err, engine.ErrBusy):
		return exitError{exitBusy, err}
	}
	return exitError{exitFailed, err}
}

// withApp opens the config for a command.
func (c *cli) withApp(run func(cmd *cobra.Command, args []string, a *app.App) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		a, err := app.Open(cmd.Context(), c.configPath, programVersion())
		if err != nil {
			return exitError{exitUsage, err}
		}
		defer a.Close()
		return run(cmd, args, a)
	}
}

func (c *cli) sourceSettings(source string) (sources.Settings, *time.Location, error) {
	loaded, err := config.Load(c.configPath)
	if err != nil {
		return sources.Settings{}, nil, err
	}
	settings, err := loaded.SourceSettings(source)
	return settings, loaded.Settings.Zone, err
}
