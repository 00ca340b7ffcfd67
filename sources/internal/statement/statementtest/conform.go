package statementtest

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"pgregory.net/rapid"

	"reconcile/reconcile"
	"reconcile/sources/internal/statement"
)

// Conform runs the checks that hold for every format.
func (f Format) Conform(t *testing.T) {
	t.Run("fixture", func(t *testing.T) {
		r := f.Text(f.Sample(t), statement.Options{})
		r.Want(t, "ORD-1001 debit settled in 25.00 EUR", "ORD-1002 debit settled in 40.00 EUR",
			"ORD-1003 debit settled in 12.50 EUR", "ORD-1003 debit settled in 12.50 EUR",
			"ORD-1004 debit settled in 60.00 EUR", "ORD-1004 reversal settled out 60.00 EUR", "fee settled out 3.20 EUR")
		if s := r.Proof.Statements; len(r.IDs()) != 7 || len(s) != 1 || fmt.Sprint(s[0].ID, " ", s[0].Opening, s[0].Closing) != "2026-03-02 1000.00 EUR 1086.80 EUR" {
			t.Errorf("the ids are %q, and the statements %v", r.IDs(), s)
		}
	})
	t.Run("identity", func(t *testing.T) { rapid.Check(t, f.identity) })
	t.Run("cut off", f.cutOff)
	t.Run("saved again", f.savedAgain)
	t.Run("account", f.account)
	t.Run("other files", func(t *testing.T) {
		f.Text("", statement.Options{}).WantRefusal(t, "empty")
		f.Text("reference,amount\nA,1\n", statement.Options{}).WantRefusal(t, "this is not a")
		f.Text("<!DOCTYPE html>\n<html><body>Session expired<br></body></html>", statement.Options{}).WantRefusal(t, "this is ")
	})
	t.Run("errors pass through", func(t *testing.T) {
		stop := errors.New("stop")
		if _, err := f.Read(statement.Whole(strings.NewReader(f.Sample(t))), statement.Options{}, func(*reconcile.Line) error { return stop }); !errors.Is(err, stop) {
			t.Errorf("emit failed, and Read returned %v", err)
		}
		broken := io.MultiReader(strings.NewReader(f.Sample(t)[:300]), iotest.ErrReader(stop))
		if err := f.stream(broken, statement.Options{}).Err; !errors.Is(err, stop) {
			t.Errorf("the stream failed, and Read returned %v", err)
		}
	})
}

// identity draws from few references and amounts, so that many lines are alike.
func (f Format) identity(t *rapid.T) {
	references := rapid.SliceOfN(rapid.SampledFrom([]string{"A-1", "B/2", ""}), 1, 30).Draw(t, "references")
	amounts := rapid.SliceOfN(rapid.SampledFrom([]int64{100, -100, 250}), len(references), len(references)).Draw(t, "amounts")
	first := Day{Account: "111", Day: 2, Serial: "1", Opening: rapid.Int64Range(-500, 500).Draw(t, "opening"), Count: len(references),
		Entry: func(i int) (string, int64) { return references[i], amounts[i] }}
	read := func(days ...Day) Result {
		r := f.Text(f.File(days...), statement.Options{})
		if r.Err != nil {
			t.Fatal(r.Err)
		}
		return r
	}
	once := read(first)
	for i, line := range once.Lines {
		signed := (&statement.Entry{Amount: line.Amount, Direction: line.Direction}).Signed()
		if line.Reference != references[i] || signed != amounts[i] {
			t.Fatalf("line %d reads %q", i, once.Told()[i])
		}
	}
	if len(once.IDs()) != first.Count {
		t.Fatalf("%d lines with one bank reference have the ids %q", first.Count, once.IDs())
	}

	again := first
	again.Serial, again.Entry = "2", func(i int) (string, int64) { return first.Entry(first.Count - 1 - i) }
	if resent := read(again); !slices.Equal(resent.IDs(), once.IDs()) || !slices.Equal(resent.Proof.Statements, once.Proof.Statements) {
		t.Fatalf("sent again with new numbers and in another order, it reads %v, not %v", resent, once)
	}
	if twice := read(first, again); !slices.Equal(twice.IDs(), once.IDs()) {
		t.Fatalf("twice in one file, it has the ids %q, not %q", twice.IDs(), once.IDs())
	}

	next, other := first, first
	next.Day, next.Opening, other.Account = 3, first.Closing(), "222"
	all := read(first, other, next)
	apart := Result{Lines: slices.Concat(once.Lines, read(other).Lines, read(next).Lines)}
	if len(all.IDs()) != 3*first.Count || !slices.Equal(all.IDs(), apart.IDs()) {
		t.Fatalf("another day and account have the ids %q in one file, and %q apart", all.IDs(), apart.IDs())
	}
	if s := all.Proof.Statements; len(s) != 3 || s[0].Closing != s[2].Opening || s[0] == s[2] || s[0].Account != "111" {
		t.Fatalf("the statements are %v", s)
	}
}

func (f Format) cutOff(t *testing.T) {
	text := f.Sample(t)
	whole := f.Text(text, statement.Options{})
	for end := range len(text) {
		if cut := f.Text(text[:end], statement.Options{}); cut.Err == nil && !slices.Equal(cut.Lines, whole.Lines) {
			t.Fatalf("cut to %d bytes, the file is accepted with %q", end, cut.Told())
		}
	}
}

func (f Format) savedAgain(t *testing.T) {
	text := f.Sample(t)
	clean := f.Text(text, statement.Options{})
	for name, saved := range map[string]string{
		"byte-order mark": "\ufeff" + text,
		"CRLF":            strings.ReplaceAll(text, "\n", "\r\n"),
		"CR":              strings.ReplaceAll(text, "\n", "\r"),
		"blank lines":     "\n" + strings.ReplaceAll(text, "\n", "\n\n"),
		"padding":         strings.ReplaceAll(text, "\n", "    \n"),
		"one space":       strings.ReplaceAll(text, "\n", " \n"),
		"no last newline": strings.TrimSpace(text),
	} {
		t.Run(name, func(t *testing.T) {
			got := f.stream(iotest.OneByteReader(strings.NewReader(saved)), statement.Options{})
			if got.Want(t, clean.Told()...); !slices.Equal(got.IDs(), clean.IDs()) {
				t.Errorf("the ids are %q, not %q", got.IDs(), clean.IDs())
			}
		})
	}
}

func (f Format) account(t *testing.T) {
	day := func(account string) Day {
		return Day{Account: account, Day: 2, Serial: "1", Count: 1, Entry: func(int) (string, int64) { return "R" + account[:3], 100 }}
	}
	text := f.File(day("111"), day("222"), day("4111111111111111"))
	bound := f.Text(text, statement.Options{Account: "0 222"})
	if bound.Want(t, "R222 debit settled in 1.00 EUR"); len(bound.Proof.Statements) != 1 {
		t.Errorf("the statements are %v", bound.Proof.Statements)
	}
	f.Text(text, statement.Options{Account: "22"}).WantRefusal(t, `nothing on account "22"; it has "111", "222", "************1111"`)
	if got := f.Text(text, statement.Options{}).Proof.Statements[2].Account; got != "************1111" {
		t.Errorf("a card account is shown as %q", got)
	}
}
