package demo

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"time"

	"reconcile/reconcile"
)

// feeds are the files of a day, named as in reconcile.yaml. No made-up value
// holds a comma or a quote, so rows need no escaping.
var feeds = []struct {
	path  string // a format for the date
	write func(*shop, *bytes.Buffer, int)
}{
	{"exports/payments-%s.csv", (*shop).writePayments},
	{"exports/keys-%s.csv", (*shop).writeKeys},
	{"inbox/stripe-%s.csv", (*shop).writeStripe},
	{"inbox/npci-%s.csv", (*shop).writeNPCI},
	{"inbox/bank-%s.mt940", (*shop).writeMT940},
	{"inbox/mpesa-%s.csv", (*shop).writeMpesa},
}

const clientID = "webshop"

var nairobi = time.FixedZone("EAT", 3*60*60)

func (s *shop) salesOn(day int) []*sale {
	return slices.SortedStableFunc(slices.Values(s.sales[day]), func(a, b *sale) int { return a.at.Compare(b.at) })
}

func (s *shop) movementsOn(rail *rail, day int) []*movement {
	list := slices.DeleteFunc(slices.Clone(s.movements[day]), func(m *movement) bool { return m.rail != rail })
	slices.SortStableFunc(list, func(a, b *movement) int { return a.at.Compare(b.at) })
	return list
}

// change is what the movement does to the shop's balance.
func (m *movement) change() int64 {
	switch {
	case m.declined:
		return 0
	case m.kind == reconcile.Debit:
		return m.amount.Minor
	}
	return -m.amount.Minor
}

func (s *shop) writePayments(out *bytes.Buffer, day int) {
	fmt.Fprintln(out, "payment_id,reference,amount,currency,status,created_at,client_id,idem_key,order_id,rail")
	for _, p := range s.salesOn(day) {
		if p.status != 0 {
			fmt.Fprintf(out, "pay_%d,%s,%s,%s,%s,%s,%s,%s,ORD-%[1]d,%[9]s\n", p.serial, p.reference, p.amount.Number(), p.amount.Currency,
				p.status, p.at.Format(time.RFC3339), clientID, p.key, p.rail.name)
		}
	}
}

func (s *shop) writeKeys(out *bytes.Buffer, day int) {
	fmt.Fprintln(out, "client_id,idem_key,status,created_at")
	for _, p := range s.salesOn(day) {
		status := "completed"
		if p.status == 0 || p.status == reconcile.Pending {
			status = reconcile.KeyInProgress
		}
		fmt.Fprintf(out, "%s,%s,%s,%s\n", clientID, p.key, status, p.at.Format(time.RFC3339))
	}
}

func (s *shop) writeStripe(out *bytes.Buffer, day int) {
	categories := map[reconcile.LineType]string{reconcile.Debit: "charge", reconcile.Refund: "refund", reconcile.Chargeback: "dispute"}
	fmt.Fprintln(out, "balance_transaction_id,created_utc,currency,gross,fee,net,reporting_category,payment_intent_id,payment_metadata[order_id]")
	for _, m := range s.movementsOn(card, day) {
		var fee int64
		if m.kind == reconcile.Debit {
			fee = 25 + m.amount.Minor*15/1000
		}
		fmt.Fprintf(out, "txn_%s,%s,eur,%s,%s,%s,%s,pi_%s,%s\n", m.id, m.at.UTC().Format(time.DateTime), card.money(m.change()).Number(),
			card.money(fee).Number(), card.money(m.change()-fee).Number(), categories[m.kind], m.providerID, m.quoted)
	}
}

func (s *shop) writeNPCI(out *bytes.Buffer, day int) {
	movements := s.movementsOn(upi, day)
	fmt.Fprintf(out, "HT,ACQ,%s\n", s.date(day).At(0, s.zone).Format("020106"))
	for _, m := range movements {
		response := "00"
		if m.declined {
			response = "Z9" // insufficient funds
		}
		fmt.Fprintf(out, "TX,U2,UPI%s,%s,%s,%s,%d\n", m.id, m.quoted, response, m.at.Format("010206,150405"), m.amount.Minor)
	}
	fmt.Fprintf(out, "FT,%d\n", len(movements))
}

func (s *shop) writeMT940(out *bytes.Buffer, day int) {
	date := s.date(day).At(0, s.zone).Format("060102")
	amount := func(minor int64) string { return strings.Replace(upi.money(minor).Number(), ".", ",", 1) }
	fmt.Fprintf(out, ":20:STMT%s\n:25:000012345678\n:28C:%d/1\n:60F:C%[1]sINR%[3]s\n", date, day+1, amount(s.balances[upi]))
	for _, m := range s.movementsOn(upi, day) {
		if !m.declined {
			s.balances[upi] += m.change()
			fmt.Fprintf(out, ":61:%sC%sNTRF%s//%s\n:86:UPI COLLECTION\n", date, amount(m.amount.Minor), m.quoted, m.id)
		}
	}
	fmt.Fprintf(out, ":62F:C%sINR%s\n-\n", date, amount(s.balances[upi]))
}

func (s *shop) writeMpesa(out *bytes.Buffer, day int) {
	const dayFirst = "02-01-2006"
	fmt.Fprintf(out, "Short Code:,600100\nTime Period:,From,%s,To,%[1]s\n\n", s.date(day).At(0, s.zone).Format(dayFirst))
	fmt.Fprintln(out, "Receipt No.,Completion Time,Details,Transaction Status,Paid In,Withdrawn,Balance,Linked Transaction ID,A/C No.")
	for _, m := range s.movementsOn(mpesa, day) {
		s.balances[mpesa] += m.change()
		at, balance := m.at.In(nairobi).Format(dayFirst+" "+time.TimeOnly), mpesa.money(s.balances[mpesa]).Number()
		if m.kind == reconcile.Reversal {
			fmt.Fprintf(out, "%s,%s,Pay Bill Reversal,Completed,,-%s,%s,%s,\n", m.id, at, m.amount.Number(), balance, m.providerID)
			continue
		}
		status := "Completed"
		if m.declined {
			status = "Failed"
		}
		fmt.Fprintf(out, "%s,%s,Pay Bill from 2547*****%03d Acc. %s,%s,%s,,%s,,%[4]s\n", m.id, at, m.serial%1000, m.quoted, status, m.amount.Number(), balance)
	}
}
