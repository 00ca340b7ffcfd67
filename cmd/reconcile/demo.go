package main

import (
	"errors"
	"os"
	"time"

	"github.com/spf13/cobra"

	"reconcile/internal/ops/demo"
)

func newDemoCommands() []*cobra.Command {
	return []*cobra.Command{{
		Use:   "demo [FOLDER]",
		Short: "Play a week of sample files with planted faults; needs no config or server",
		Long: `Write a week of made-up card, UPI and M-Pesa files, ending yesterday, with a config
and planted faults. Reconcile them night by night, and show what was decided.

FOLDER must be new or empty. It defaults to reconcile-demo, then reconcile-demo-2
and so on. Nothing is overwritten.`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			folder := ""
			if len(args) > 0 {
				folder = args[0]
			}
			week, err := demo.Play(cmd.Context(), folder, programVersion(), time.Now())
			if errors.Is(err, demo.ErrFolder) {
				return exitError{exitUsage, err}
			} else if err != nil {
				return err
			}
			return week.Print(cmd.OutOrStdout(), os.Args[0])
		},
	}}
}
