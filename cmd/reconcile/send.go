package main

import "github.com/spf13/cobra"

func (c *cli) newSendCommands() []*cobra.Command { return nil }
