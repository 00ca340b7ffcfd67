package acceptance

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"

	"reconcile/internal/testkit/clitest"
)

// These tests let anything happen to a few orders in any sequence, however
// unlikely, and compare ways of running the same days.

const (
	chanceDays   = 6
	chanceOrders = 120
)

// noBrake lets actions through, though most orders here go wrong.
func noBrake(config string) string {
	return strings.ReplaceAll(config, "settles_within_days", "brake: {mismatches: 9999, missing: 9999}, settles_within_days")
}

type keyRow struct {
	key, status string
	day         int
}

type line struct {
	rail, id, reference, kind string
	amount                    int
}

type chanceDay struct {
	number   int
	payments []payment
	keys     []keyRow
	lines    []line
}

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

func chance(seed uint64) []chanceDay {
	r, days := rand.New(rand.NewPCG(seed, 0)), make([]chanceDay, chanceDays)
	for i := range days {
		days[i].number = i + 1
	}
	for order := range chanceOrders {
		// An amount of its own keeps one order's stray lines from holding all the others.
		name, amount, first := fmt.Sprintf("O%03d", order), 1000+10*order, r.IntN(3)
		for try := range pick(r, 1, 1, 2) {
			p := payment{id: fmt.Sprint("pay-", name, try), reference: fmt.Sprint(name, "-", try), rail: pick(r, "upi", "card"),
				order: pick(r, name, name, ""), amount: amount, day: first + try*r.IntN(2) + 1}
			p.key = pick(r, p.reference, "key-"+p.reference)
			live(r, days[p.day-1:], p)
		}
	}
	return days
}

// live spreads a payment's rows, key and lines over the days from its first.
func live(r *rand.Rand, days []chanceDay, p payment) {
	keyOpen := r.IntN(3) == 0
	if keyOpen {
		days[0].keys = append(days[0].keys, keyRow{p.key, "in_progress", p.day})
	}
	for i := range days {
		d := &days[i]
		if i == 0 && r.IntN(8) > 0 || r.IntN(8) == 0 {
			if p.status == "pending" && r.IntN(4) == 0 {
				p.rail = pick(r, "upi", "card")
			}
			status := pick(r, "succeeded", "succeeded", "pending", "failed")
			if status == p.status {
				status, p.refunded = "succeeded", pick(r, 100, p.amount)
			}
			p.status = status
			d.payments = append(d.payments, p)
		}
		if keyOpen && i > 0 && r.IntN(5) == 0 {
			keyOpen, d.keys = false, append(d.keys, keyRow{p.key, "completed", p.day})
		}
		for n := range 2 {
			if i+n == 0 && r.IntN(3) > 0 || r.IntN(9) == 0 {
				kind := "debit"
				if i+n > 0 {
					kind = pick(r, "debit", "debit", "debit", "refund", "refund", "reversal", "chargeback")
				}
				d.lines = append(d.lines, line{p.rail, fmt.Sprint(i, n), p.reference, kind, p.amount - pick(r, 0, 0, 0, 0, 0, 0, 0, 0, 0, 3)})
			}
		}
	}
}

func (c chanceDay) writeLines(s *story) clitest.Day {
	d := s.Day(c.number)
	for _, l := range c.lines {
		d.Line(l.rail, l.id, l.reference, l.kind, strconv.Itoa(l.amount))
	}
	return d
}

func (c chanceDay) export(s *story) {
	d := c.writeLines(s)
	for _, p := range c.payments {
		d.Pay(p.reference, p.status, strconv.Itoa(p.amount), "payment_id="+p.id, "idem_key="+p.key, "order_id="+p.order, "rail="+p.rail,
			"refunded_amount="+strconv.Itoa(p.refunded), created(p.day))
	}
	for _, k := range c.keys {
		d.Key(k.key, k.status, created(k.day))
	}
}

func (c chanceDay) insert(s liveStory) {
	c.writeLines(s.story)
	config, err := pgx.ParseConfig(s.url)
	if err != nil {
		s.t.Fatal(err)
	}
	config.DefaultQueryExecMode = pgx.QueryExecModeSimpleProtocol
	conn, err := pgx.ConnectConfig(s.t.Context(), config)
	if err != nil {
		s.t.Fatal(err)
	}
	defer conn.Close(s.t.Context())
	var batch pgx.Batch
	for _, p := range c.payments {
		batch.Queue(s.schema.payment, s.schema.paymentValues(p, c.number)...)
	}
	for _, k := range c.keys {
		batch.Queue(s.schema.key, s.schema.keyValues(k.key, k.status, k.day)...)
	}
	if err := conn.SendBatch(s.t.Context(), &batch).Close(); err != nil {
		s.t.Fatal(err)
	}
}
