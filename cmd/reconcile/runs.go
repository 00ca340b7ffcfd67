package main

import (
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"reconcile/internal/app"
	"reconcile/store"
)

type runRow struct {
	Run        string `csv:"run" json:"run"`
	Date       string `csv:"date" json:"date"`
	Rails      string `csv:"rails" json:"rails"`
	Started    string `csv:"started" json:"started"`
	Took       string `csv:"took" json:"took"`
	Gaps       string `csv:"gaps" json:"gaps"`
	Brake      string `csv:"brake" json:"brake"`
	Mismatches string `csv:"open_mismatches" json:"open_mismatches"`
	Held       string `csv:"held_actions" json:"held_actions"`
	Version    string `csv:"version" json:"version"`
}

func (c *cli) newRunsCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "runs", Short: "List past runs, newest first"}
	limit, style := cmd.Flags().Uint16("limit", 30, "how many"), addStyleFlags(cmd)
	cmd.RunE = c.withApp(func(cmd *cobra.Command, _ []string, a *app.App) error {
		return list(cmd, a, style, "", func(tx *store.Tx, add func(runRow) error) error {
			runs, err := tx.Runs(int(*limit))
			for i := 0; i < len(runs) && err == nil; i++ {
				run, number := runs[i], func(n int64) string { return strconv.FormatInt(n, 10) }
				held, open := run.Summary.ForPerson()
				err = add(runRow{number(run.ID), run.Date.String(), run.Rails, run.StartedAt.In(a.Settings.Zone).Format(time.RFC3339),
					run.FinishedAt.Sub(run.StartedAt).String(), strconv.Itoa(len(run.Summary.Gaps)), strings.Join(run.Summary.Braked(), " "),
					number(open), number(held), run.Summary.Version})
			}
			return err
		})
	})
	return cmd
}
