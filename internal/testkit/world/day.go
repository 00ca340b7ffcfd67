package world

import (
	"errors"
	"strconv"

	"golang.org/x/sync/errgroup"
)

// WriteDay writes the files of one day, from 0 up to [World.Nights].
func (w World) WriteDay(dir string, day int) error {
	var group errgroup.Group
	write := func(t *table, rails []string, fill func(sheets []*sheet)) {
		group.Go(func() (err error) {
			sheets := make([]*sheet, len(rails))
			for i, rail := range rails {
				if sheets[i], err = w.createSheet(dir, t, rail, day); err != nil {
					return err
				}
				defer func() { err = errors.Join(err, sheets[i].close()) }()
			}
			fill(sheets)
			return nil
		})
	}
	noRail := []string{""}
	write(paymentsTable, noRail, func(sheets []*sheet) { w.writePayments(sheets[0], day) })
	write(keysTable, noRail, func(sheets []*sheet) { w.writeKeys(sheets[0], day) })
	write(networkTable, w.RailNames(), func(sheets []*sheet) { w.writeLines(sheets, networkTable, day) })
	write(bankTable, w.RailNames(), func(sheets []*sheet) { w.writeLines(sheets, bankTable, day) })
	return group.Wait()
}

// writePayments exports the payments created on the day, and those refunded on it.
func (w World) writePayments(s *sheet, day int) {
	rails := w.RailNames()
	for p := range w.created(day-w.reach(), day) {
		var givenBack int64
		if p.fate == &refunded && p.networkDay(p.lateDay) == day {
			givenBack = p.refund()
		}
		if p.status == "" || p.day != day && givenBack == 0 {
			continue
		}
		s.cell(p.appendID(s.row))
		s.cell(strconv.AppendUint(s.row, p.client, 10))
		s.cell(p.appendKey(s.row))
		s.cell(p.appendReference(s.row))
		s.number("ord_", p.serial/2, 11)
		s.text(rails[p.rail])
		s.amount(p.paise)
		s.amount(givenBack)
		s.text(currency)
		s.text(p.status)
		s.time(p.day, p.second)
		s.endRow()
	}
}

func (w World) writeKeys(s *sheet, day int) {
	quote := `"`
	if s.mapped {
		quote = "" // every cell has its own
	}
	for p := range w.created(day, day) {
		if p.keyStatus == "" {
			continue
		}
		s.cell(strconv.AppendUint(s.row, p.client, 10))
		s.cell(p.appendKey(s.row))
		for d, words := dice(^p.hash), 4; words > 0; words-- {
			s.row = appendHex(s.row, d.roll(), 8)
		}
		s.cell(s.row)
		s.text(p.keyStatus)
		if p.keyStatus == completed {
			s.row = append(append(s.row, quote...), `{""payment_id"":""`...)
			s.row = append(append(p.appendID(s.row), `""}`...), quote...)
		}
		s.cell(s.row)
		s.time(p.day, p.second)
		s.endRow()
	}
}

// networkDay is when the network shows what the bank shows on a day: for half
// of the payments, the day before.
func (p *payment) networkDay(bankDay int) int { return max(p.day, bankDay-int(p.hash%2)) }

// writeLines writes what one witness shows on the day, in an order of its own.
func (w World) writeLines(sheets []*sheet, witness *table, day int) {
	isNetwork := witness == networkTable
	for p := range w.shuffled(day-w.reach(), day, scramble(w.Seed+uint64(day)<<8+uint64(len(witness.name)))) {
		for i, m := range p.moves {
			shown := p.debitDay
			if m.late {
				shown = p.lateDay
			}
			if isNetwork {
				shown = p.networkDay(shown)
			}
			if m.repeat {
				i--
			}
			if shown == day {
				w.writeLine(sheets[p.rail], isNetwork, p, i)
			}
		}
	}
}

func (w World) writeLine(s *sheet, isNetwork bool, p payment, index int) {
	m := p.moves[index]
	paise := p.amountOf(m)
	if w.Wrong == MinorUnits {
		paise *= 100
	}
	if w.Wrong == OtherAccount && !isNetwork {
		p.hash = scramble(p.hash)
	}
	prefix := "B"
	if isNetwork {
		prefix = "N"
	}
	s.number(prefix, 2*p.serial+uint64(index), 13)
	s.cell(p.appendReference(s.row))
	s.text(m.kind)
	if isNetwork {
		s.text("settled")
	}
	s.amount(paise)
	if isNetwork {
		s.amount(paise / 100)
	}
	s.text(currency)
	s.time(p.day, p.second)
	s.endRow()
}
