package main

import (
	"github.com/spf13/cobra"

	"reconcile/internal/config"
)

// addCompletions lets the shell complete --rail and --source from the config, on every command.
func (c *cli) addCompletions(command *cobra.Command) {
	for flag, names := range map[string]func(*config.Config) []string{"rail": railNames, "source": (*config.Config).SourceNames} {
		// The only errors are for a command without the flag, or with a completion of its own.
		_ = command.RegisterFlagCompletionFunc(flag, func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
			loaded, err := config.Load(c.configPath)
			if err != nil {
				return nil, cobra.ShellCompDirectiveNoFileComp
			}
			return names(loaded), cobra.ShellCompDirectiveNoFileComp
		})
	}
	for _, child := range command.Commands() {
		c.addCompletions(child)
	}
}
