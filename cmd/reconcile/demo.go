package main

import "github.com/spf13/cobra"

func newDemoCommands() []*cobra.Command { return nil }
