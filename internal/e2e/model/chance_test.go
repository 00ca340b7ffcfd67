package model

import (
	"fmt"
	"math/rand/v2"
	"slices"
)

// These days let anything happen to a few orders in any sequence, however unlikely.
const (
	chanceDays   = 7
	chanceOrders = 90
	// lastDay leaves time for late files, and for every window to close.
	lastDay = chanceDays + 5
)

type chance struct {
	*rand.Rand
	days days
}

func chanceDaysOf(seed, stream uint64) days {
	c := chance{rand.New(rand.NewPCG(seed, stream)), days{}}
	for order := range chanceOrders {
		name, first := fmt.Sprintf("O%02d", order), 1+c.IntN(4)
		// Most amounts are an order's own, so that one order's loose lines do not hold all the others.
		amount := pick(c.Rand, 1000+10*order, 1000+10*order, 1000+10*order, 500)
		for try := range pick(c.Rand, 1, 1, 2, 3) {
			p := payment{id: fmt.Sprint("pay-", name, "-", try), client: "1", reference: fmt.Sprint(name, "-", try), rail: pick(c.Rand, "upi", "card"),
				order: pick(c.Rand, name, name, ""), amount: amount, day: first + try*c.IntN(2), clock: fmt.Sprint("1", try, ":00")}
			p.key = pick(c.Rand, p.reference, "key-"+p.reference, "key-"+name)
			switch c.IntN(16) {
			case 0: // another client's payment of the same id
				p.id, p.client = fmt.Sprint("pay-", name, "-0"), fmt.Sprint(1+try)
			case 1: // the reference is used again
				p.reference, p.day = name+"-0", min(first+try*4, chanceDays)
			case 2:
				p.clock = "23:30"
			}
			c.live(p)
		}
	}
	for day := 1; day <= chanceDays; day++ {
		c.days.show("payouts", day+1, line{id: fmt.Sprint("c", day), reference: pick(c.Rand, fmt.Sprint("po", day), "other"), kind: "debit", status: "settled", amount: 1, currency: "INR"})
	}
	return c.days
}

// live spreads a payment's rows, key and lines over the days from its first.
func (c chance) live(p payment) {
	keyOpen := oneIn(c.Rand, 3)
	if keyOpen {
		c.days.exportKey(p.day+pick(c.Rand, 0, 0, 0, 2), p, "in_progress")
	}
	var debits []string
	for day, first := p.day, p.day; day <= chanceDays; day++ {
		if day == first && !oneIn(c.Rand, 8) || oneIn(c.Rand, 6) {
			p = c.change(p)
			c.days.export(day, p)
		}
		if keyOpen && day > first && oneIn(c.Rand, 5) {
			keyOpen = false
			c.days.exportKey(day, p, "completed")
		}
		for n := range 2 {
			if opening := day == first && n == 0; opening && !oneIn(c.Rand, 3) || oneIn(c.Rand, 10) {
				debits = c.move(p, day, fmt.Sprint(p.id, p.client, "/", day, n), opening, debits)
			}
		}
	}
}

func (c chance) change(p payment) payment {
	if p.status != "" {
		switch c.IntN(10) {
		case 0, 1:
			p.reference += "b"
		case 2:
			p.rail = pick(c.Rand, "upi", "card")
		case 3:
			p.reference, p.order, p.amount = p.reference+"c", "late-"+p.id, p.amount+pick(c.Rand, 0, 1)
		}
	}
	status := pick(c.Rand, "succeeded", "succeeded", "pending", "failed")
	if status == p.status || oneIn(c.Rand, 12) {
		status, p.refunded = pick(c.Rand, "succeeded", "succeeded", "refunded"), pick(c.Rand, 100, p.amount)
	}
	p.status = status
	return p
}

// move shows a debit or a return, and returns the provider's ids of the debits so far.
func (c chance) move(p payment, day int, id string, opening bool, debits []string) []string {
	l := line{id: id, reference: p.reference, kind: "debit", status: "settled", amount: p.amount, currency: "INR"}
	if !opening {
		l.kind = pick(c.Rand, "debit", "debit", "debit", "refund", "refund", "refund", "reversal", "chargeback", "reinstated")
	}
	switch c.IntN(24) {
	case 0:
		l.amount -= 3
	case 1:
		l.reference = ""
	case 2:
		l.id = ""
	case 3:
		l.currency = "USD"
	case 4:
		l.status = pick(c.Rand, "pending", "declined")
	}
	if p.rail == "card" {
		l.provider, l.payout = "ch-"+id, fmt.Sprint("po", day/2)
		if l.kind == "debit" {
			debits = append(debits, l.provider)
		} else if len(debits) > 0 && !oneIn(c.Rand, 4) {
			l.reference, l.parent = "", pick(c.Rand, debits...)
		}
	}
	for _, source := range sourcesOf(p.rail) {
		if !oneIn(c.Rand, 30) {
			c.days.show(source, day+pick(c.Rand, 0, 0, 0, 1), l)
		}
		if oneIn(c.Rand, 20) {
			c.days.show(source, day+2, l)
		}
	}
	return debits
}

// arrival is when and how each file comes.
type arrival struct {
	right days
	wrong map[fileName][]string
	// first is the day on which a file comes at all, and corrected the day of its right version.
	first, corrected map[fileName]int
}

// arriveByChance has some files come late, and some first with other rows or none.
func arriveByChance(seed uint64, right days) *arrival {
	r, other := rand.New(rand.NewPCG(seed, 99)), chanceDaysOf(seed, 1)
	a := &arrival{right, map[fileName][]string{}, map[fileName]int{}, map[fileName]int{}}
	for day := 1; day <= lastDay; day++ {
		for _, kind := range kinds {
			name := fileName{kind, day}
			a.first[name] = day
			if day <= chanceDays && oneIn(r, 14) {
				a.first[name] += 1 + r.IntN(2)
			}
			a.corrected[name] = a.first[name]
			if day <= chanceDays && oneIn(r, 3) {
				a.corrected[name] += 1 + r.IntN(3)
				a.wrong[name] = slices.DeleteFunc(slices.Concat(right[name], other[name]), func(string) bool { return oneIn(r, 2) })
			}
		}
	}
	return a
}

// deliver puts in the folder what has come by a day.
func (a *arrival) deliver(s *site, day int) {
	for name, first := range a.first {
		if day >= a.corrected[name] {
			s.write(name.String(), a.right.text(name))
		} else if day >= first {
			s.write(name.String(), textOf(name.kind, a.wrong[name]))
		}
	}
}
