package main

import "github.com/spf13/cobra"

func (c *cli) newUnattendedCommands() []*cobra.Command { return nil }
