package model

import (
	"fmt"
	"math/rand/v2"
	"strings"

	"reconcile/internal/testkit/clitest"
)

// The kinds of file, as config names them.
var kinds = []string{"payments", "keys", "bank", "network", "psp", "payouts"}

const lineHeader = "line_id,reference,type,status,amount,currency,provider_id,parent_id,payout_id"

var headers = map[string]string{
	"payments": "payment_id,client_id,idem_key,reference,order_id,rail,amount,refunded_amount,currency,status,created_at",
	"keys":     "client_id,idem_key,status,created_at",
	"bank":     lineHeader, "network": lineHeader, "psp": lineHeader, "payouts": lineHeader,
}

func sourcesOf(rail string) []string {
	if rail == "upi" {
		return []string{"bank", "network"}
	}
	return []string{"psp"}
}

// payment is a row of the ledger. Amounts are in whole rupees.
type payment struct {
	id, client, key, reference, order, rail, status string
	amount, refunded, day                           int
	clock                                           string
}

// line is a row of a settlement file.
type line struct {
	id, reference, kind, status string
	amount                      int
	currency, provider, parent  string
	payout                      string
}

type fileName struct {
	kind string
	day  int
}

func (n fileName) String() string { return n.kind + "-" + clitest.Date(n.day) + ".csv" }

// days is the rows of each file.
type days map[fileName][]string

func (d days) add(kind string, day int, cells ...any) {
	row := make([]string, len(cells))
	for i, cell := range cells {
		row[i] = fmt.Sprint(cell)
	}
	d[fileName{kind, day}] = append(d[fileName{kind, day}], strings.Join(row, ","))
}

func (d days) export(day int, p payment) {
	d.add("payments", day, p.id, p.client, p.key, p.reference, p.order, p.rail, p.amount, p.refunded, "INR", p.status, clitest.At(p.day, p.clock))
}

func (d days) exportKey(day int, p payment, status string) {
	d.add("keys", day, p.client, p.key, status, clitest.At(p.day, p.clock))
}

func (d days) show(source string, day int, l line) {
	d.add(source, day, l.id, l.reference, l.kind, l.status, l.amount, l.currency, l.provider, l.parent, l.payout)
}

func (d days) text(name fileName) string { return textOf(name.kind, d[name]) }

func textOf(kind string, rows []string) string {
	return strings.Join(append([]string{headers[kind]}, rows...), "\n") + "\n"
}

// deliver writes a day's files as they should be.
func (s *site) deliver(d days, day int) {
	for _, kind := range kinds {
		s.write(fileName{kind, day}.String(), d.text(fileName{kind, day}))
	}
}

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

func oneIn(r *rand.Rand, n int) bool { return r.IntN(n) == 0 }
