package camt

import (
	"cmp"
	"slices"
	"strconv"

	"reconcile/reconcile"
	"reconcile/sources/internal/statement"
)

// summary is a TxsSummry, with the entries that it is held against.
type summary struct {
	row                  int
	all, credits, debits statedTotal
	net                  string

	currency reconcile.Currency
	mixed    bool
	// Banks differ on whether a summary takes in entries that are not booked.
	booked, listed [2]tally // by direction
}

type statedTotal struct{ count, sum string }

type tally struct{ entries, transactions, minor int64 }

func (r *reader) summary(s *summary) error {
	s.row = r.row()
	totals := map[string]*statedTotal{"TtlNtries": &s.all, "TtlCdtNtries": &s.credits, "TtlDbtNtries": &s.debits}
	return r.children(func(name string) error {
		total := totals[name]
		if total == nil {
			return nil
		}
		return r.children(func(name string) error {
			switch name {
			case "NbOfNtries":
				return r.text(&total.count)
			case "Sum":
				return r.text(&total.sum)
			case "TtlNetNtryAmt":
				return r.text(&s.net)
			case "TtlNetNtry":
				return r.textAt(&s.net, "Amt")
			}
			return nil
		})
	})
}

func (s *summary) count(e *statement.Entry, transactions int) error {
	s.currency = cmp.Or(s.currency, e.Amount.Currency)
	s.mixed = s.mixed || s.currency != e.Amount.Currency
	add := func(t *tally) error {
		t.entries++
		t.transactions += int64(transactions)
		return statement.Add(&t.minor, e.Amount.Minor, e.Row)
	}
	if err := add(&s.listed[e.Direction]); err != nil || e.Status != reconcile.LineSettled {
		return err
	}
	return add(&s.booked[e.Direction])
}

// control is a stated figure, and each figure that the bank may mean by it.
type control struct {
	name, stated string
	isAmount     bool
	counted      []int64
}

func (s *summary) controls() []control {
	in, out, bookedIn, bookedOut := s.listed[reconcile.In], s.listed[reconcile.Out], s.booked[reconcile.In], s.booked[reconcile.Out]
	net := []int64{max(in.minor-out.minor, out.minor-in.minor), max(bookedIn.minor-bookedOut.minor, bookedOut.minor-bookedIn.minor)}
	controls := []control{
		{"number of entries", s.all.count, false, []int64{in.entries + out.entries, bookedIn.entries + bookedOut.entries, in.transactions + out.transactions}},
		{"number of credits", s.credits.count, false, []int64{in.entries, bookedIn.entries, in.transactions}},
		{"number of debits", s.debits.count, false, []int64{out.entries, bookedOut.entries, out.transactions}},
	}
	if s.mixed {
		return controls
	}
	controls = append(controls,
		control{"sum of entries", s.all.sum, true, append([]int64{in.minor + out.minor, bookedIn.minor + bookedOut.minor}, net...)},
		control{"sum of credits", s.credits.sum, true, []int64{in.minor, bookedIn.minor}},
		control{"sum of debits", s.debits.sum, true, []int64{out.minor, bookedOut.minor}})
	// Banks disagree on the sign of a reversal in the net, so it is the last resort.
	if s.all.sum == "" && s.credits.sum == "" && s.debits.sum == "" {
		controls = append(controls, control{"net of entries", s.net, true, net})
	}
	return controls
}

// prove holds the entries against the summary. If the summary may cover other
// pages too, it can only add to the proof.
func (s *summary) prove(file *statement.File, partial bool) error {
	if s.row == 0 {
		return nil
	}
	held := false
	for _, c := range s.controls() {
		if c.stated == "" {
			continue
		}
		decimals, counted := 0, strconv.FormatInt(c.counted[0], 10)
		switch {
		case c.isAmount && s.currency == 0: // no entries: any currency's decimals may follow
			decimals = 4
		case c.isAmount:
			decimals, counted = s.currency.Decimals(), reconcile.Money{Minor: c.counted[0], Currency: s.currency}.String()
		}
		stated, err := reconcile.ParseMinor(c.stated, decimals)
		if err != nil {
			return statement.Errorf(s.row, "TxsSummry", "%w", err)
		}
		if held = slices.Contains(c.counted, max(stated, -stated)); !held {
			if !partial {
				file.Failed(s.row, c.name+" in the summary", reconcile.Quote(c.stated), counted)
			}
			return nil
		}
	}
	if held {
		file.Held("summary", "statement")
	}
	return nil
}
