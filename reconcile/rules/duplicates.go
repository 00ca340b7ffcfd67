package rules

import (
	"cmp"
	"slices"

	"reconcile/reconcile"
)

// Ties is what a case's payments are to those under other match keys, on any rail.
type Ties struct {
	// Related is set if another match key has, or may have, the same payment or order.
	Related bool
	// Moved lists the payments whose newest row is under another match key.
	Moved []PaymentID
	// DuplicateOf is the payment that is kept in place of this one.
	DuplicateOf *Kept
	// PaidBy is another payment for the order that succeeded, though its money is not here.
	PaidBy string
}

// PaymentID names a payment. Each client may number its payments for itself.
type PaymentID struct{ ClientID, ID string }

// Kept is the one that we keep of several payments for an order.
type Kept struct {
	reconcile.Place
	PaymentID string
	Refunded  int64
}

// HasMoved reports whether a payment's newest row is under another match key.
func (t *Ties) HasMoved(p *reconcile.Payment) bool {
	return slices.Contains(t.Moved, PaymentID{p.ClientID, p.ID})
}

// Relate compares the payments of assembled cases that have their actions, and gives
// each case its Ties. Cases that have nothing to do with each other may be among them.
func Relate(cases []*Case) {
	for _, c := range cases {
		c.Ties = Ties{}
	}
	findMoved(cases)
	for _, c := range cases {
		c.Assemble()
	}
	findDuplicates(cases)
}

// Reach is how many dates apart two payments may be created and still be for one order.
func Reach(rail *reconcile.Rail) reconcile.Date { return reconcile.Date(rail.SettlesWithinDays) + 1 }

// placedRow is a payment's row, and where it is gathered.
type placedRow struct {
	rail     *Rail
	matchKey reconcile.MatchKey
	*reconcile.PaymentRow
}

func (p *placedRow) place() reconcile.Place {
	return reconcile.Place{Rail: p.rail.Name, MatchKey: p.matchKey}
}

func (p *placedRow) createdNear(other *placedRow) bool {
	apart := p.rail.DateOf(p.CreatedAt) - p.rail.DateOf(other.CreatedAt)
	return max(apart, -apart) <= max(Reach(p.rail.Rail), Reach(other.rail.Rail))
}

// compareRows orders rows as the ledger gave them. Each rail numbers files for itself.
func compareRows(a, b placedRow) int {
	if a.rail == b.rail {
		return cmp.Or(a.rail.History.Files.Compare(a.File, b.File), cmp.Compare(a.Row, b.Row))
	}
	first := cmp.Or(a.rail.History.Files[a.File], &reconcile.File{})
	second := cmp.Or(b.rail.History.Files[b.File], &reconcile.File{})
	return cmp.Or(cmp.Compare(first.Date, second.Date), cmp.Compare(first.Path, second.Path),
		cmp.Compare(a.ChangedAt, b.ChangedAt), cmp.Compare(a.Row, b.Row))
}

// splitMoved lets only the newest row of a payment stand. A payment that has
// succeeded is not displaced by a row that was created long before or after it:
// that is another payment under the same id.
func splitMoved(rows []placedRow) (standing, moved []placedRow) {
	slices.SortFunc(rows, func(a, b placedRow) int {
		return cmp.Or(cmp.Compare(a.ID, b.ID), cmp.Compare(a.ClientID, b.ClientID), compareRows(a, b))
	})
	for i, row := range rows {
		displaced := false
		for _, newer := range rows[i+1:] {
			if displaced || newer.ID != row.ID || newer.ClientID != row.ClientID {
				break
			}
			displaced = row.Status != reconcile.Succeeded || row.createdNear(&newer)
		}
		if displaced {
			moved = append(moved, row)
		} else {
			standing = append(standing, row)
		}
	}
	return standing, moved
}

func findMoved(cases []*Case) {
	var rows []placedRow
	byPlace := make(map[reconcile.Place]*Case, len(cases))
	for _, c := range cases {
		byPlace[c.Place()] = c
		for _, p := range StandPayments(nil, c.Facts.Payments, c.Rail.History.Files) {
			rows = append(rows, placedRow{c.Rail, c.MatchKey, p.PaymentRow})
		}
	}
	_, moved := splitMoved(rows)
	for _, row := range moved {
		ties := &byPlace[row.place()].Ties
		ties.Moved = append(ties.Moved, PaymentID{row.ClientID, row.ID})
	}
}

// OrderKey names what a payment pays for. Payments with the same one are duplicates.
type OrderKey struct {
	ClientID string
	Name     string // the order's id or, without one, the idempotency key
	IsKey    bool
	Amount   reconcile.Money
}

// OrderOf returns false for a payment that can be no duplicate. The debit of a
// failed one is failed_but_debited.
func OrderOf(p *reconcile.Payment) (order OrderKey, hasOrder bool) {
	order = OrderKey{ClientID: p.ClientID, Name: cmp.Or(p.OrderID, p.IdemKey), IsKey: p.OrderID == "", Amount: p.Amount}
	return order, order.Name != "" && p.Status != reconcile.Failed
}

// try is one payment for an order.
type try struct {
	placedRow
	c      *Case
	status reconcile.PaymentStatus // with our released actions carried out
	paid   bool                    // we hold its money
}

func findDuplicates(cases []*Case) {
	orders := map[OrderKey][]*try{}
	for _, c := range cases {
		for _, p := range c.Payments {
			if order, hasOrder := OrderOf(&p.Payment); hasOrder {
				orders[order] = append(orders[order], &try{placedRow: placedRow{c.Rail, c.MatchKey, p.PaymentRow}, c: c})
			}
		}
	}
	var contested [][]*try
	for _, tries := range orders {
		if slices.ContainsFunc(tries, func(t *try) bool { return t.c != tries[0].c }) {
			weigh(tries)
			contested = append(contested, tries)
		}
	}
	slices.SortFunc(contested, func(a, b []*try) int { return compareTries(a[0], b[0]) })
	for _, tries := range contested {
		keepOne(tries)
	}
}

// weigh finds out which tries paid, and puts first the one with the best claim to be kept.
func weigh(tries []*try) {
	var last *Case
	var reviews []Review
	var least Balance
	for _, t := range tries {
		if t.c != last {
			var b balances
			last, reviews, least = t.c, b.reviewReleased(t.c), t.c.LeastBalance(t.Amount.Currency)
		}
		// Being given back as a duplicate does not settle whether it is one.
		t.status = assumedStatus(t.PaymentRow, slices.DeleteFunc(slices.Clone(reviews), func(r Review) bool {
			return r.Action.Finding == reconcile.DuplicatePayment && r.State != reconcile.Settled
		}))
		t.paid = t.holdsItsMoney(least)
	}
	slices.SortFunc(tries, compareTries)
}

// holdsItsMoney is false for a payment that was not debited, or whose money has
// gone or is going back other than by a part refund.
func (t *try) holdsItsMoney(least Balance) bool {
	due := dueOf(&t.Payment, t.status, 0)
	switch t.status {
	case reconcile.Succeeded:
		returnIsPending := t.c.PendingLine != nil && t.c.PendingLine.Type.IsReturn()
		return !returnIsPending && least.Due > 0 && least.Net() > 0 && least.Net() >= min(due, least.Taken-least.Recorded)
	case reconcile.Pending:
		return t.c.LinesAreFinal() && least.Net() >= due
	default:
		return false
	}
}

func compareTries(a, b *try) int {
	rank := func(t *try) int {
		switch {
		case t.paid && t.status == reconcile.Succeeded:
			return 0
		case t.paid:
			return 1
		}
		return 2
	}
	return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a.CreatedAt, b.CreatedAt), cmp.Compare(a.ID, b.ID),
		cmp.Compare(a.rail.Name, b.rail.Name), cmp.Compare(a.matchKey, b.matchKey))
}

// keepOne keeps the earliest try that succeeded and paid, else the earliest pending
// one that paid. Those near it are its duplicates.
func keepOne(tries []*try) {
	var kept, unpaid []*try
	near := func(list []*try, t *try) *try {
		for _, other := range list {
			if other.c != t.c && other.createdNear(&t.placedRow) {
				return other
			}
		}
		return nil
	}
	for _, t := range tries {
		if t.status == reconcile.Failed {
			continue
		}
		if first := near(kept, t); first != nil {
			t.c.Ties.DuplicateOf = &Kept{first.place(), first.ID, first.Refunded}
		} else if t.paid {
			kept = append(kept, t)
		}
		if !t.paid && t.status == reconcile.Succeeded && dueOf(&t.Payment, t.status, 0) > 0 {
			unpaid = append(unpaid, t)
		}
	}
	for _, t := range kept {
		if other := near(unpaid, t); other != nil && t.status == reconcile.Pending {
			t.c.Ties.PaidBy = other.ID
		}
	}
}
