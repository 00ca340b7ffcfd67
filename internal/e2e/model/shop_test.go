package model

import (
	"fmt"
	"math/rand/v2"
	"slices"
)

// The shop has ordinary days: most orders are paid at once, and the rest meet the
// fates for which the product exists. It knows the truth about each.
const (
	shopDays   = 6
	shopOrders = 110 // a day
	window     = 2
)

// order is what a shopper bought, and what really happened to their money.
type order struct {
	name   string
	amount int
	tries  []*try
	// What will have moved once all files are in, beside what we pay back.
	taken, returned int
	paidBack        int
}

// try is one payment for an order, with the ledger's last word on it.
type try struct {
	payment
	of      *order
	debits  []line
	keyOpen bool
}

type shop struct {
	*rand.Rand
	days    days
	orders  []*order
	tries   map[string]*try // by reference
	lineIDs int
}

// fates are what can go wrong with an order. Each leaves files that tell the truth.
var fates = []func(*shop, *order, int){
	func(s *shop, o *order, day int) { s.try(o, day, "pending", 0) },
	func(s *shop, o *order, day int) { s.try(o, day, "pending", 1) },
	func(s *shop, o *order, day int) { s.try(o, day, "pending", 2) },
	func(s *shop, o *order, day int) { s.try(o, day, "failed", 1) },
	func(s *shop, o *order, day int) { s.try(o, day, "succeeded", 2) },
	func(s *shop, o *order, day int) { s.try(o, day, "", s.IntN(2)) }, // only the key was written
	func(s *shop, o *order, day int) { // the bank returns a debit on its own
		t := s.try(o, day, "failed", 1+s.IntN(2))
		s.giveBack(t, day+1+s.IntN(window), "reversal", pick(s.Rand, t.debits...))
		o.returned += o.amount
	},
	func(s *shop, o *order, day int) { // the shopper tries again
		s.try(o, day, pick(s.Rand, "pending", "failed", "succeeded"), 1)
		s.try(o, day, pick(s.Rand, "pending", "succeeded"), 1)
	},
	func(s *shop, o *order, day int) { // the reply comes late
		t := s.try(o, day, "pending", 0)
		t.status = "succeeded"
		s.debit(t, day+1)
		s.save(t, day+1)
	},
	func(s *shop, o *order, day int) { // it is routed again, under another reference or rail
		t := s.try(o, day, "pending", 0)
		t.reference, t.rail, t.status = t.reference+pick(s.Rand, "", "b"), pick(s.Rand, "upi", "card"), pick(s.Rand, "succeeded", "failed", "pending")
		s.tries[t.reference] = t
		s.debit(t, day+1)
		s.save(t, day+1)
	},
	func(s *shop, o *order, day int) { // the goods are sent back
		t, later := s.try(o, day, "succeeded", 1+s.IntN(2)), day+1+s.IntN(5)
		t.status, t.refunded = "refunded", o.amount
		s.save(t, later)
		s.giveBack(t, later+s.IntN(2), "refund", t.debits[0])
		o.returned += o.amount
	},
}

func openShop(seed uint64) *shop {
	s := &shop{Rand: rand.New(rand.NewPCG(seed, 5)), days: days{}, tries: map[string]*try{}}
	for day := 1; day <= shopDays; day++ {
		for range shopOrders {
			o := &order{name: fmt.Sprint("O", len(s.orders)), amount: 100 + s.IntN(400)}
			s.orders = append(s.orders, o)
			if oneIn(s.Rand, 9) {
				pick(s.Rand, fates...)(s, o, day)
			} else {
				s.try(o, day, "succeeded", 1)
			}
		}
	}
	return s
}

// try makes a payment with a status, or only its key, and debits it so many times.
func (s *shop) try(o *order, day int, status string, debits int) *try {
	reference := fmt.Sprint(o.name, "-", len(o.tries))
	t := &try{of: o, payment: payment{id: "pay-" + reference, client: "1", key: reference, reference: reference, order: o.name,
		rail: pick(s.Rand, "upi", "card"), status: status, amount: o.amount, day: day, clock: fmt.Sprint("1", len(o.tries), ":00")}}
	o.tries, s.tries[reference] = append(o.tries, t), t
	s.save(t, day)
	for range debits {
		s.debit(t, day)
	}
	return t
}

// save exports a try's row, and its key if that has changed.
func (s *shop) save(t *try, day int) {
	if t.status != "" {
		s.days.export(day, t.payment)
	}
	if open := t.status == "" || t.status == "pending"; open != t.keyOpen {
		s.saveKey(t, day, open)
	}
}

func (s *shop) saveKey(t *try, day int, open bool) {
	t.keyOpen = open
	s.days.exportKey(day, t.payment, map[bool]string{true: "in_progress", false: "completed"}[open])
}

func (s *shop) debit(t *try, day int) {
	l := s.newLine(t, "debit", t.amount)
	t.debits, t.of.taken = append(t.debits, l), t.of.taken+t.amount
	s.show(t.rail, day+pick(s.Rand, 0, 0, 1), l)
}

// giveBack shows a debit's return. The provider's names only its parent.
func (s *shop) giveBack(t *try, day int, kind string, debit line) {
	l := s.newLine(t, kind, debit.amount)
	if debit.provider != "" {
		l.reference, l.parent = "", debit.provider
	}
	s.show(t.rail, day, l)
}

func (s *shop) newLine(t *try, kind string, amount int) line {
	s.lineIDs++
	l := line{id: fmt.Sprint("L", s.lineIDs), reference: t.reference, kind: kind, status: "settled", amount: amount, currency: "INR"}
	if t.rail == "card" {
		l.provider = "ch" + l.id
	}
	return l
}

func (s *shop) show(rail string, day int, l line) {
	for _, source := range sourcesOf(rail) {
		s.days.show(source, day, l)
	}
}

// due is what we should keep of an order: its price, once, if a payment for it stands.
func (o *order) due() int {
	if slices.ContainsFunc(o.tries, func(t *try) bool { return t.status == "succeeded" }) {
		return o.amount
	}
	return 0
}

// held is what we are left with once everything under way has arrived.
func (o *order) held() int { return o.taken - o.returned - o.paidBack }
