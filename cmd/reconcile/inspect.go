package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"reconcile/internal/ops/inspect"
	"reconcile/internal/report/listing"
	"reconcile/reconcile"
	"reconcile/sources"
)

type inspectOptions struct {
	settings         sources.Settings
	source, as, zone string
	first            int
	asCSV, asJSON    bool
}

// newInspectCommand takes the means to look up --source, so that it reads no
// config unless that flag is given.
func newInspectCommand(sourceSettings func(source string) (sources.Settings, *time.Location, error)) *cobra.Command {
	var o inspectOptions
	cmd := &cobra.Command{
		Use:   "inspect FILE",
		Short: "Show how a file is read, storing nothing",
		Long: `Show how a file is read: its first rows, its totals, and what it proves of itself.
Nothing is stored, and no config is needed without --source.

Exit status: 0 if a run would accept the file, 3 if not, 2 for wrong usage.`,
		Example: `  reconcile inspect statement.xml --format camt
  reconcile inspect inbox/network-2026-03-02.csv --source upi/network --csv
  reconcile inspect payments.xlsx --as payments`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return usageErrorf("inspect takes one file, as in: reconcile inspect statement.xml --format camt")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			view, err := o.resolve(cmd, sourceSettings)
			if err != nil {
				return exitError{exitUsage, err}
			}
			return o.run(cmd.Context(), view, args[0], cmd.ErrOrStderr())
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&o.settings.Format, "format", "csv", "the file's format: "+strings.Join(sources.Formats(), ", "))
	flags.StringVar(&o.source, "source", "", "take the settings of `RAIL/NAME`, ledger/payments or ledger/keys from the config")
	flags.StringVar(&o.as, "as", "lines", "what the file holds: lines, payments or keys")
	flags.StringVar(&o.settings.Account, "account", "", "read only this account")
	flags.StringVar(&o.settings.ReferencePattern, "reference-pattern", "", "a regular expression that finds the reference in free text")
	flags.StringVar(&o.settings.Encoding, "encoding", "", "the file's encoding, if it is not UTF-8")
	flags.StringVar(&o.zone, "timezone", "UTC", "the zone of times that name none, and of those shown")
	flags.IntVar(&o.first, "first", 20, "how many rows the table shows")
	flags.BoolVar(&o.asCSV, "csv", false, "print every row as CSV")
	flags.BoolVar(&o.asJSON, "json", false, "print every row as JSON")
	return cmd
}

// resolve checks the flags, and lays those that were given over the source's settings.
func (o *inspectOptions) resolve(cmd *cobra.Command, sourceSettings func(string) (sources.Settings, *time.Location, error)) (view inspect.View, err error) {
	given := cmd.Flags().Changed
	view = inspect.View{Out: cmd.OutOrStdout(), First: o.first}
	switch {
	case o.asCSV && o.asJSON:
		return view, errors.New("give --csv or --json, not both")
	case o.first < 0:
		return view, errors.New("--first cannot be negative")
	case !slices.Contains([]string{"lines", "payments", "keys"}, o.as):
		return view, fmt.Errorf("--as: %q is not lines, payments or keys", o.as)
	case o.source != "" && given("as"):
		return view, errors.New("give --source or --as, not both: the source says what its files hold")
	case o.asCSV:
		view.Style = listing.CSV
	case o.asJSON:
		view.Style = listing.JSON
	}
	if view.Zone, err = time.LoadLocation(o.zone); err != nil {
		return view, fmt.Errorf("--timezone: %w", err)
	}
	if o.source == "" {
		return view, nil
	}

	settings, zone, err := sourceSettings(o.source)
	if err != nil {
		return view, err
	}
	for flag, setting := range map[string]*string{
		"format": &settings.Format, "account": &settings.Account,
		"reference-pattern": &settings.ReferencePattern, "encoding": &settings.Encoding,
	} {
		if given(flag) {
			*setting = cmd.Flag(flag).Value.String()
		}
	}
	if o.settings = settings; !given("timezone") {
		view.Zone = zone
	}
	if o.source == "ledger/payments" || o.source == "ledger/keys" {
		o.as = strings.TrimPrefix(o.source, "ledger/")
	}
	return view, nil
}

func (o *inspectOptions) run(ctx context.Context, view inspect.View, path string, notes io.Writer) error {
	switch o.as {
	case "payments":
		read, err := sources.Payments(o.settings, view.Zone)
		return inspectFile(path, err, func(in reconcile.Input) error { return view.Payments(ctx, read, in) })
	case "keys":
		read, err := sources.Keys(o.settings, view.Zone)
		return inspectFile(path, err, func(in reconcile.Input) error { return view.Keys(ctx, read, in) })
	}
	read, err := sources.Lines(o.settings, view.Zone)
	return inspectFile(path, err, func(in reconcile.Input) error { return view.Lines(ctx, o.suggesting(read, notes), in) })
}

// suggesting adds a draft mapping to the refusal of a table that has none, and
// of which not one line could be read.
func (o *inspectOptions) suggesting(read reconcile.Reader[reconcile.Line], notes io.Writer) reconcile.Reader[reconcile.Line] {
	return func(in reconcile.Input, emit func(*reconcile.Line) error) (reconcile.Proof, error) {
		emitted := false
		proof, err := read(in, func(line *reconcile.Line) error {
			emitted = true
			return emit(line)
		})
		if err == nil || emitted || len(o.settings.Columns) > 0 || in.Random == nil {
			return proof, err
		}
		in.Stream = io.NewSectionReader(in.Random, 0, in.Size)
		if mapping, ok := sources.Suggest(in, o.settings); ok {
			fmt.Fprint(notes, "A mapping guessed from the file. Check it, and paste it under the source in your config:\n\n")
			for line := range strings.SplitSeq(mapping, "\n") {
				fmt.Fprintln(notes, listing.Printable(line))
			}
		}
		return proof, err
	}
}

// inspectFile opens a file for show, unless its settings were bad, and gives
// each failure its exit status.
func inspectFile(path string, badSettings error, show func(reconcile.Input) error) error {
	if badSettings != nil {
		return exitError{exitUsage, badSettings}
	}
	file, err := os.Open(path)
	if err != nil {
		return exitError{exitGap, err}
	}
	defer file.Close()
	in := reconcile.Input{Name: listing.Printable(path), Stream: file}
	if info, err := file.Stat(); err == nil && info.Mode().IsRegular() { // and not a pipe
		in.Random, in.Size = file, info.Size()
	}
	err = show(in)
	if _, ours := errors.AsType[inspect.OutputError](err); err == nil || ours || errors.Is(err, context.Canceled) {
		return err
	}
	return exitError{exitGap, err}
}
