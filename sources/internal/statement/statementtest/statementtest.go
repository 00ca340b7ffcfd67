// Package statementtest holds the checks that every reader of bank statements
// must pass, whatever its format.
package statementtest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"reconcile/reconcile"
	"reconcile/sources/internal/statement"
)

// Format is a reader, with a writer of the same format.
type Format struct {
	Read func(statement.Parts, statement.Options, func(*reconcile.Line) error) (reconcile.Proof, error)
	// Write writes a whole file of one statement, in euros.
	Write   func(io.Writer, Day)
	Fixture string // a file in testdata/statements
}

// Day is a statement to be written.
type Day struct {
	Account string
	Day     int    // of March 2026
	Serial  string // goes wherever the bank would put a number of its own
	Opening int64
	Count   int
	Entry   func(i int) (reference string, signedMinor int64)
}

// Closing returns the balance after the entries.
func (d Day) Closing() int64 {
	closing := d.Opening
	for i := range d.Count {
		_, minor := d.Entry(i)
		closing += minor
	}
	return closing
}

// Signed writes an amount with a decimal mark, and picks the word for its sign.
func Signed(minor int64, mark, credit, debit string) (amount, sign string) {
	if sign = credit; minor < 0 {
		sign, minor = debit, -minor
	}
	return fmt.Sprintf("%d%s%02d", minor/100, mark, minor%100), sign
}

// Result is all that a reader made of a file.
type Result struct {
	Lines []reconcile.Line
	Proof reconcile.Proof
	Err   error
}

// Text reads a file given as text.
func (f Format) Text(text string, opts statement.Options) Result {
	return f.stream(strings.NewReader(text), opts)
}

func (f Format) stream(text io.Reader, opts statement.Options) (r Result) {
	r.Proof, r.Err = f.Read(statement.Whole(text), opts, func(line *reconcile.Line) error {
		r.Lines = append(r.Lines, *line)
		return nil
	})
	return r
}

// Sample returns the fixture.
func (f Format) Sample(t testing.TB) string {
	t.Helper()
	text, err := os.ReadFile("../../testdata/statements/" + f.Fixture)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// File returns the days' files, one after another.
func (f Format) File(days ...Day) string {
	var text strings.Builder
	for _, day := range days {
		f.Write(&text, day)
	}
	return text.String()
}

// Told returns each line as "reference type status direction amount".
func (r Result) Told() []string {
	var told []string
	for _, l := range r.Lines {
		told = append(told, strings.TrimSpace(fmt.Sprint(l.Reference, " ", l.Type, l.Status, l.Direction, l.Amount)))
	}
	return told
}

// IDs returns the distinct ids, sorted.
func (r Result) IDs() []string {
	var ids []string
	for _, line := range r.Lines {
		ids = append(ids, line.ID)
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// Want fails unless the file was accepted with these lines, as [Result.Told] puts them.
func (r Result) Want(t testing.TB, lines ...string) {
	t.Helper()
	if r.Err != nil || !slices.Equal(r.Told(), lines) {
		t.Errorf("got  %q, %v\nwant %q", r.Told(), r.Err, lines)
	}
}

// WantRefusal fails unless the file was refused in these words.
func (r Result) WantRefusal(t testing.TB, words string) {
	t.Helper()
	if _, ok := errors.AsType[*reconcile.InputError](r.Err); !ok || !strings.Contains(r.Err.Error(), words) {
		t.Errorf("got %v, want an input error with %q", r.Err, words)
	}
}

// WantTotalsError fails unless so many lines came, and then a control failed.
func (r Result) WantTotalsError(t testing.TB, lines int, words string) {
	t.Helper()
	r.WantRefusal(t, words)
	if _, ok := errors.AsType[*reconcile.TotalsError](r.Err); !ok || len(r.Lines) != lines {
		t.Errorf("got %d lines and %v, want %d lines and a totals error", len(r.Lines), r.Err, lines)
	}
}

// Pattern returns options that take the reference from what matches expr.
func Pattern(expr string) statement.Options {
	pattern := regexp.MustCompile(expr)
	return statement.Options{Reference: func(text string) (string, bool) {
		found := pattern.FindString(text)
		return found, found != ""
	}}
}

// WantQuickRefusal fails unless a file that repeats a piece without end is
// refused for a limit, within its first megabyte.
func (f Format) WantQuickRefusal(t *testing.T, start, piece string, opts statement.Options) {
	t.Helper()
	text := strings.NewReader(start + strings.Repeat(piece, 2<<20/len(piece)))
	f.stream(text, opts).WantRefusal(t, "past the limit")
	if text.Len() < 1<<20 {
		t.Errorf("read all but %d bytes before refusing %q", text.Len(), piece)
	}
}

// Fuzz checks that any input gives fit lines, or an input error.
func (f Format) Fuzz(fuzz *testing.F, seeds ...string) {
	for _, seed := range append(seeds, f.Sample(fuzz)) {
		fuzz.Add(seed, false)
		fuzz.Add(seed, true)
	}
	pattern := Pattern(`[A-Z]+-\d+`)
	fuzz.Fuzz(func(t *testing.T, text string, withPattern bool) {
		var opts statement.Options
		if withPattern {
			opts = pattern
		}
		r := f.Text(text, opts)
		if _, ok := errors.AsType[*reconcile.InputError](r.Err); r.Err != nil && (!ok || strings.ContainsAny(r.Err.Error(), "\x1b\r\n")) {
			t.Fatalf("%q is no fit input error", r.Err)
		}
		for _, l := range r.Lines {
			if l.Amount.Minor < 0 || l.Amount.Minor > reconcile.MaxMinor || l.Amount.Currency == 0 || l.Row < 1 ||
				len(l.Reference) > reconcile.MaxIdentifier || !utf8.ValidString(l.Reference) ||
				l.Type == reconcile.Debit && l.Direction != reconcile.In || l.Type.IsReturn() && l.Direction != reconcile.Out {
				t.Fatalf("unfit line %+v", l)
			}
		}
	})
}

// Benchmark reads one statement of 10 thousand lines and one of a million, and
// reports the memory that the reader holds at the last line.
func (f Format) Benchmark(b *testing.B) {
	for _, count := range []int{10_000, 1_000_000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			var text bytes.Buffer
			f.Write(&text, Day{Account: "111", Day: 2, Serial: "1", Count: count, Entry: func(i int) (string, int64) {
				return fmt.Sprintf("ORDER-%012d", i), int64(100 + i%90_000)
			}})
			b.SetBytes(int64(text.Len()))
			before, held := liveBytes(), 0.0
			for b.Loop() {
				lines := 0
				_, err := f.Read(statement.Whole(bytes.NewReader(text.Bytes())), statement.Options{}, func(*reconcile.Line) error {
					if lines++; lines == count && held == 0 {
						b.StopTimer()
						held = liveBytes() - before
						b.StartTimer()
					}
					return nil
				})
				if err != nil || lines != count {
					b.Fatal(lines, err)
				}
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*count), "ns/line")
			b.ReportMetric(held/(1<<20), "MiB-held")
		})
	}
}

func liveBytes() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}
