package story

import (
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"

	"reconcile/internal/app"
	"reconcile/internal/testkit/pgtest"
	"reconcile/reconcile"
	"reconcile/reconcile/engine"
	"reconcile/store"
)

// unsettled describes all that the job still has in hand.
func (s *story) unsettled(a *app.App) (left []string) {
	s.must(a.Store.Read(s.t.Context(), func(tx *store.Tx) error {
		err := tx.EachAction(store.ActionFilter{Unconfirmed: true}, func(action *reconcile.Action) error {
			if action.Live() {
				left = append(left, fmt.Sprintf("%s: %s is %s (%s)", action.Reference, action.Kind, action.State, action.Note()))
			}
			return nil
		})
		if err != nil {
			return err
		}
		return a.EachOutstanding(s.t.Context(), tx, func(u *engine.Outstanding) error {
			left = append(left, fmt.Sprintf("%+v", *u))
			return nil
		})
	}))
	return left
}

// judge compares the shop's ledger, and what shoppers were told, with the bank's books.
func (s *story) judge() {
	const shown = 10
	faults := 0
	fault := func(format string, args ...any) {
		if faults++; faults <= shown {
			s.t.Errorf(format, args...)
		}
	}
	standing := s.standingPayments()
	for _, o := range s.orders {
		paid, stands, takenBack := 0, 0, false
		for _, a := range o.accounts {
			keep := 0
			if standing[a.Reference] {
				keep = 1
			}
			if a.net() != keep {
				fault("order %d: the ledger keeps %d of %s, but the bank shows %s", o.number, keep, a.Reference, o.books())
			}
			paid, stands, takenBack = paid+a.net(), stands+keep, takenBack || a.bankReturns > 0
			delete(standing, a.Reference)
		}
		switch {
		case paid > 1:
			fault("order %d was paid %d times: %s", o.number, paid, o.books())
		case len(o.unanswered) > 0:
			fault("order %d still has no answer: %s", o.number, o.books())
		case stands > 0 && !o.toldPaid, stands == 0 && o.toldPaid && !takenBack:
			fault("order %d has %d standing payments, but was the shopper told so? %t: %s", o.number, stands, o.toldPaid, o.books())
		}
	}
	for reference := range standing {
		fault("%s stands, but the bank never heard of it", reference)
	}
	pgtest.Expect(s.t, s.url, `SELECT (SELECT count(*) FROM idempotency_keys WHERE status <> 'completed'),
		(SELECT count(*) FROM payments WHERE status = 'pending')`, "0 0")

	a := s.openApp()
	defer a.Close()
	for _, left := range s.unsettled(a) {
		fault("still unsettled: %s", left)
	}
	if faults > shown {
		s.t.Errorf("and %d more", faults-shown)
	}
}

// standingPayments returns the references whose money the ledger says is ours.
func (s *story) standingPayments() map[string]bool {
	rows, err := s.pool.Query(s.t.Context(), `SELECT reference FROM payments WHERE status = 'succeeded' AND refunded_minor = 0`)
	s.must(err)
	references, err := pgx.CollectRows(rows, pgx.RowTo[string])
	s.must(err)
	standing := make(map[string]bool, len(references))
	for _, reference := range references {
		standing[reference] = true
	}
	return standing
}

func (o *order) books() string {
	var accounts []string
	for _, a := range o.accounts {
		accounts = append(accounts, fmt.Sprintf("%s on %s (%s): debited %d, reversed %d, refunded %d",
			a.Reference, a.Rail, a.fate, a.debits, a.bankReturns, a.refunds))
	}
	return strings.Join(accounts, "; ")
}
