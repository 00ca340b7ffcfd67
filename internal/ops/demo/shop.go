package demo

import (
	"fmt"
	"math/rand/v2"
	"time"

	"reconcile/reconcile"
)

// Nights is how many dates the demo plays. Days are numbered from zero.
const Nights = 7

const lastDay = Nights - 1

// rail is how the shop's trade on one of the config's rails looks.
type rail struct {
	name      string
	currency  string
	perDay    int     // payments on an ordinary day
	prices    []int64 // in minor units
	lagDays   int     // from a payment to its line
	reference string  // a format for a serial number
}

var (
	card  = &rail{"card", "EUR", 260, []int64{499, 990, 1450, 1999, 2490, 3900, 5995}, 1, "ORD-%d"}
	upi   = &rail{"upi", "INR", 840, []int64{4900, 9900, 14900, 24900, 39900, 59900, 129900}, 0, "606114%d"}
	mpesa = &rail{"mpesa", "KES", 380, []int64{5000, 10000, 25000, 45000, 80000, 150000}, 0, "INV%d"}
)

func (r *rail) money(minor int64) reconcile.Money {
	currency, _ := reconcile.ParseCurrency(r.currency) // one of the three above
	return reconcile.Money{Minor: minor, Currency: currency}
}

// sale is one attempt to pay, as the ledger has it. With no status, only its key was written.
type sale struct {
	rail       *rail
	serial     int
	reference  string
	key        string
	providerID string // of its first line
	amount     reconcile.Money
	status     reconcile.PaymentStatus
	at         time.Time
	day        int
}

// movement is a line in a rail's files.
type movement struct {
	*sale
	id       string
	quoted   string // the reference, as the payer gave it
	kind     reconcile.LineType
	declined bool
	at       time.Time
}

// shop makes up a week of trade. It is the same week whatever its dates, so
// the actions' ids are the same for everyone.
type shop struct {
	first     reconcile.Date
	zone      *time.Location
	random    *rand.Rand
	serial    int
	sales     [Nights][]*sale
	movements [Nights][]*movement
	balances  map[*rail]int64 // of the accounts whose statements show one
}

func newShop(last reconcile.Date, zone *time.Location) *shop {
	s := &shop{first: last - lastDay, zone: zone, random: rand.New(rand.NewPCG(1, 2)), serial: 204_000,
		balances: map[*rail]int64{upi: 182_450_00, mpesa: 96_200_00}}
	for day := range Nights {
		busy := 85 + s.random.IntN(30) // percent
		for _, rail := range []*rail{card, upi, mpesa} {
			for range rail.perDay * busy / 100 {
				s.trade(rail, day)
			}
		}
	}
	return s
}

// trade adds a sale on which both sides agree. One in 25 is declined.
func (s *shop) trade(rail *rail, day int) {
	price := rail.prices[s.random.IntN(len(rail.prices))] * int64(1+s.random.IntN(3))
	if s.random.IntN(25) > 0 {
		s.debit(s.sell(rail, day, reconcile.Succeeded, price))
	} else if failed := s.sell(rail, day, reconcile.Failed, price); rail != card { // Stripe's report has no declines
		s.debit(failed).declined = true
	}
}

func (s *shop) sell(rail *rail, day int, status reconcile.PaymentStatus, minor int64) *sale {
	s.serial += 1 + s.random.IntN(9)
	// From 08:00 to 22:00: the same date in Nairobi and in UTC, and never in flight at midnight.
	at := s.date(day).At(8, s.zone).Add(time.Duration(s.random.IntN(14*60*60)) * time.Second)
	sale := &sale{rail: rail, serial: s.serial, reference: fmt.Sprintf(rail.reference, s.serial), key: "idem_" + s.token(12),
		amount: rail.money(minor), status: status, at: at, day: day}
	s.sales[day] = append(s.sales[day], sale)
	return sale
}

// debit shows the shopper's money in the rail's files, after the usual lag.
func (s *shop) debit(sale *sale) *movement {
	m := s.move(sale, reconcile.Debit, sale.day+sale.rail.lagDays)
	if m.at = sale.at; sale.providerID == "" {
		sale.providerID = m.id
	}
	return m
}

func (s *shop) move(sale *sale, kind reconcile.LineType, day int) *movement {
	m := &movement{sale: sale, id: s.token(10), quoted: sale.reference, kind: kind, at: sale.at.AddDate(0, 0, day-sale.day)}
	if day < Nights {
		s.movements[day] = append(s.movements[day], m)
	}
	return m
}

func (s *shop) date(day int) reconcile.Date { return s.first + reconcile.Date(day) }

func (s *shop) token(length int) string {
	const alphabet = "BCDFGHJKLMNPQRSTVWXZ23456789"
	token := make([]byte, length)
	for i := range token {
		token[i] = alphabet[s.random.IntN(len(alphabet))]
	}
	return string(token)
}
