package main

import (
	"errors"
	"time"

	"github.com/spf13/cobra"

	"reconcile/sources"
)

func newRootCommand() *cobra.Command {
	root := &cobra.Command{Use: "reconcile", SilenceUsage: true, SilenceErrors: true}
	root.SetFlagErrorFunc(func(_ *cobra.Command, err error) error { return exitError{exitUsage, err} })
	root.AddCommand(newInspectCommand(func(string) (sources.Settings, *time.Location, error) {
		return sources.Settings{}, nil, errors.New("--source needs a config, and none is loaded")
	}))
	return root
}
