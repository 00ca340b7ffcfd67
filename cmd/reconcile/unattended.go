package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"reconcile/internal/app"
	"reconcile/internal/config"
	"reconcile/reconcile"
)

func (c *cli) newUnattendedCommands() []*cobra.Command {
	return []*cobra.Command{c.newInitCommand(), c.newCheckCommand(), c.newScheduleCommand()}
}

// logFlag is one of the config's log formats, or empty.
type logFlag string

func addLogFlag(cmd *cobra.Command, usage string) *logFlag {
	format := new(logFlag)
	cmd.Flags().Var(format, "log", usage)
	_ = cmd.RegisterFlagCompletionFunc("log", cobra.FixedCompletions(config.LogFormats, cobra.ShellCompDirectiveNoFileComp)) // the flag exists
	return format
}

func (f *logFlag) String() string { return string(*f) }
func (f *logFlag) Type() string   { return strings.Join(config.LogFormats, "|") }

func (f *logFlag) Set(text string) error {
	if !slices.Contains(config.LogFormats, text) {
		return fmt.Errorf("choose from %s", strings.Join(config.LogFormats, ", "))
	}
	*f = logFlag(text)
	return nil
}

func yesterday(a *app.App) reconcile.Date { return reconcile.DateOf(a.Now().In(a.Settings.Zone)) - 1 }

func railNames(c *config.Config) (names []string) {
	for _, rail := range c.Settings.Rails {
		names = append(names, rail.Name)
	}
	return names
}
