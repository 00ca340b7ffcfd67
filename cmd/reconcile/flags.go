package main

import (
	"errors"
	"fmt"
	"os"
	"os/user"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"reconcile/internal/app"
	"reconcile/internal/desk"
	"reconcile/internal/report"
	"reconcile/internal/report/listing"
	"reconcile/reconcile"
	"reconcile/store"
)

// dateFlag refuses an empty value, which is a script's unset variable and not a
// wish for the default.
type dateFlag struct{ date *reconcile.Date }

func (f dateFlag) String() string { return f.date.String() }
func (f dateFlag) Type() string   { return "YYYY-MM-DD" }

func (f dateFlag) Set(text string) (err error) {
	*f.date, err = reconcile.ParseDate(text)
	return err
}

// wordsFlag takes known words, repeated or separated by commas.
type wordsFlag[Word ~string] struct {
	words *[]Word
	known []Word
}

func addWordsFlag[Word ~string](cmd *cobra.Command, words *[]Word, name, usage string, known []Word) {
	flag := wordsFlag[Word]{words, known}
	cmd.Flags().Var(flag, name, usage)
	_ = cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(flag.choices(), cobra.ShellCompDirectiveNoFileComp)) // the flag exists
}

func (f wordsFlag[Word]) choices() (choices []string) {
	for _, word := range f.known {
		choices = append(choices, string(word))
	}
	return choices
}

func (f wordsFlag[Word]) String() string { return "" }
func (f wordsFlag[Word]) Type() string   { return "words" }

func (f wordsFlag[Word]) Set(text string) error {
	for word := range strings.SplitSeq(text, ",") {
		if !slices.Contains(f.known, Word(word)) {
			return fmt.Errorf("choose from %s", strings.Join(f.choices(), ", "))
		}
		*f.words = append(*f.words, Word(word))
	}
	return nil
}

// styleFlags choose how a listing is printed.
type styleFlags struct{ csv, json bool }

func addStyleFlags(cmd *cobra.Command) *styleFlags {
	f := &styleFlags{}
	cmd.Flags().BoolVar(&f.csv, "csv", false, "print every column as CSV")
	cmd.Flags().BoolVar(&f.json, "json", false, "print every column as JSON")
	cmd.MarkFlagsMutuallyExclusive("csv", "json")
	return f
}

func (f *styleFlags) style() listing.Style {
	switch {
	case f.csv:
		return listing.CSV
	case f.json:
		return listing.JSON
	}
	return listing.Table
}

// filterFlags are the filters that actions and mismatches share.
type filterFlags struct {
	rails    []string
	findings []reconcile.Finding
	minAge   uint16
}

func addFilterFlags(cmd *cobra.Command) *filterFlags {
	f := &filterFlags{}
	cmd.Flags().StringSliceVar(&f.rails, "rail", nil, "only these `rails`")
	addWordsFlag(cmd, &f.findings, "finding", "only these `findings`", reconcile.Findings)
	cmd.Flags().Uint16Var(&f.minAge, "min-age", 0, "only those at least this many `days` old on the latest date")
	return f
}

// resolve checks the rails, and returns the last date that is old enough.
func (f *filterFlags) resolve(a *app.App, tx *store.Tx) (rows report.Rows, oldEnough reconcile.Date, err error) {
	if err := checkRails(a, f.rails); err != nil {
		return rows, 0, err
	}
	if rows, err = report.CurrentRows(tx, a.Settings); f.minAge > 0 {
		oldEnough = max(rows.AsOf-reconcile.Date(f.minAge), 1)
	}
	return rows, oldEnough, err
}

func addPersonFlags(cmd *cobra.Command) *desk.Person {
	person := &desk.Person{OSUser: "uid " + strconv.Itoa(os.Getuid())}
	if current, err := user.Current(); err == nil {
		person.OSUser = current.Username
	}
	cmd.Flags().StringVar(&person.Name, "by", person.OSUser, "`who` is deciding")
	cmd.Flags().StringVar(&person.Note, "note", "", "`why`, for the audit trail")
	return person
}

// fromDesk makes a name that does not exist a fault of the command line.
func fromDesk(err error) error {
	if errors.As(err, new(desk.NotFoundError)) {
		return exitError{exitUsage, err}
	}
	return err
}

// list prints the rows that fill adds, from one snapshot of the store.
func list[Row any](cmd *cobra.Command, a *app.App, style *styleFlags, tableColumns string, fill func(*store.Tx, func(Row) error) error) error {
	out := listing.New[Row](cmd.OutOrStdout(), style.style(), strings.Fields(tableColumns)...)
	return out.CloseAfter(a.Store.Read(cmd.Context(), func(tx *store.Tx) error { return fill(tx, out.Add) }))
}

func checkRails(a *app.App, rails []string) error {
	for _, name := range rails {
		if a.Settings.Rail(name) == nil {
			return usageErrorf("--rail: %s is not a rail in the config", reconcile.Quote(name))
		}
	}
	return nil
}
