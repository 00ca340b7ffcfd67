// Package inspect shows how a file is read: its rows, their totals, and what
// the file proves of itself. It stores nothing.
package inspect

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"reconcile/internal/report/listing"
	"reconcile/reconcile"
)

// View is where and how a file is shown.
type View struct {
	Out   io.Writer
	Style listing.Style  // CSV and JSON hold every row, and nothing else
	First int            // how many rows a table shows
	Zone  *time.Location // of the times shown
}

// OutputError is a failure to write, for which the file is not to blame.
type OutputError struct{ error }

func (e OutputError) Unwrap() error { return e.error }

// kind is how one kind of row is shown and added up.
type kind[Row, Shown any] struct {
	noun    string
	columns []string // of the table
	shown   func(*Row, *clock) Shown
	totalBy []string // the columns of the totals
	group   func(*Row) (group, reconcile.Money)
}

// show returns the reader's error, after showing what was read up to it.
func show[Row, Shown any](ctx context.Context, v View, k kind[Row, Shown], read reconcile.Reader[Row], in reconcile.Input) error {
	rows := listing.New[Shown](v.Out, v.Style, k.columns...)
	times, sums, count := &clock{zone: v.Zone}, totals{}, 0
	var stopped error
	proof, err := read(in, func(row *Row) error {
		const betweenChecks = 1024
		if count++; count%betweenChecks == 0 && ctx.Err() != nil {
			stopped = ctx.Err()
			return stopped
		}
		if v.Style == listing.Table {
			if sums.add(k.group(row)); count > v.First {
				return nil
			}
		}
		if err := rows.Add(k.shown(row, times)); err != nil {
			stopped = OutputError{err}
		}
		return stopped
	})
	if stopped != nil {
		return stopped
	}
	_, readToEnd := errors.AsType[*reconcile.TotalsError](err)
	readToEnd = readToEnd || err == nil
	if v.Style == listing.Table && count == 0 && !readToEnd {
		return err
	}
	written := rows.Close()
	if v.Style == listing.Table && readToEnd && written == nil {
		written = v.summarize(k.noun, count, sums, k.totalBy, proof, err == nil)
	}
	if written != nil {
		return OutputError{written}
	}
	return err
}

func (v View) summarize(noun string, count int, sums totals, totalBy []string, proof reconcile.Proof, holds bool) error {
	if count > v.First {
		fmt.Fprintf(v.Out, "... and %d more; --csv or --json prints them all\n", count-v.First)
	}
	if count != 1 {
		noun += "s"
	}
	fmt.Fprintf(v.Out, "\nTotals of %d %s\n", count, noun)
	if err := sums.write(v.Out, totalBy); err != nil {
		return err
	}

	text := "\nProof\n"
	for _, check := range proof.Checks {
		text += "holds: " + listing.Printable(check) + "\n"
	}
	for i, s := range proof.Statements {
		if i == max(v.First, 1) {
			text += fmt.Sprintf("... and %d more statements\n", len(proof.Statements)-i)
			break
		}
		text += listing.Printable(fmt.Sprintf("account %s, statement %s: opens at %s, closes at %s", s.Account, s.ID, s.Opening, s.Closing)) + "\n"
	}
	switch {
	case !holds:
		text += "FAILS: the file's own totals do not hold, so a run would refuse it\n"
	case len(proof.Checks) == 0:
		text += "none: the file states no balances or totals to check it against\n"
	}
	_, err := io.WriteString(v.Out, text)
	return err
}
