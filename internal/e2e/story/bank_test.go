package story

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"reconcile/ledger/idempotency"
	"reconcile/reconcile"
)

// fate is what the bank does with a charge.
type fate string

const (
	approved         fate = "approved"
	declined         fate = "declined"
	downAtFirst      fate = "the bank is down"
	requestLostOnce  fate = "the request is lost once"
	requestLost      fate = "every request is lost"
	replyLostOnce    fate = "the reply is lost once"
	replyLost        fate = "every reply is lost"
	debitedTwice     fate = "debited twice"
	twiceAndLost     fate = "debited twice, and every reply is lost"
	declinedDebited  fate = "declined, but debited"
	debitedLate      fate = "debited after the window"
	crashBeforeDebit fate = "the service crashes before the debit"
	crashAfterDebit  fate = "the service crashes after the debit"
)

var mishaps = []fate{downAtFirst, requestLostOnce, requestLost, replyLostOnce, replyLost, debitedTwice, twiceAndLost,
	declinedDebited, debitedLate, crashBeforeDebit, crashAfterDebit}

const settlesWithinDays = 2

// account is the bank's book of one reference.
type account struct {
	idempotency.Payment
	order *order
	// random depends on the seed, the order and which of its payments this is, so
	// a payment meets the same faults however the goroutines are scheduled.
	random  *rand.Rand
	fate    fate
	charges int

	debits, bankReturns, refunds int
	lines                        int
}

func (a *account) net() int { return a.debits - a.bankReturns - a.refunds }

// bank keeps the true books, and writes the files.
type bank struct {
	*story
	mutex    sync.Mutex
	accounts map[string]*account
	files    map[file]*strings.Builder
}

type file struct {
	source string
	date   reconcile.Date
}

// sourcesOf lists a rail's witnesses. Each is a day behind the one before.
var sourcesOf = map[string][]string{"upi": {"network", "bank"}, "card": {"acquirer"}}

var errLost = errors.New("timeout")

func (b *bank) open(payment idempotency.Payment) *account {
	if a := b.accounts[payment.Reference]; a != nil {
		return a
	}
	o := b.order(payment.OrderID)
	a := &account{Payment: payment, order: o, random: b.random(o.number, 1+len(o.accounts)), fate: approved}
	switch luck := a.random.Float64(); {
	case luck < b.mishapRate:
		a.fate = mishaps[a.random.IntN(len(mishaps))]
	case luck < b.mishapRate+0.03:
		a.fate = declined
	}
	b.saw(string(a.fate))
	b.accounts[payment.Reference], o.accounts = a, append(o.accounts, a)
	return a
}

// Charge implements [idempotency.Bank]. It debits each time that it is asked.
func (b *bank) Charge(_ context.Context, payment idempotency.Payment) (idempotency.Answer, error) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	a := b.open(payment)
	a.charges++
	yes, no := idempotency.Answer{Verdict: idempotency.Approved}, idempotency.Answer{Verdict: idempotency.Declined}
	lag := reconcile.Date(a.random.IntN(settlesWithinDays))
	switch {
	case a.fate == declined:
		return no, nil
	case a.fate == downAtFirst:
		return idempotency.Answer{}, idempotency.ErrNotSent
	case a.fate == crashBeforeDebit:
		panic(http.ErrAbortHandler) // like the death of the process, it leaves no chance to write to the ledger
	case a.fate == requestLost || a.fate == requestLostOnce && a.charges == 1:
		return idempotency.Answer{}, errLost
	case a.fate == debitedLate:
		lag = settlesWithinDays + 3
	}
	b.debit(a, lag)
	switch a.fate {
	case debitedTwice, twiceAndLost:
		b.debit(a, lag)
		b.mayReverse(a, lag)
	case declinedDebited, replyLost, crashAfterDebit:
		b.mayReverse(a, lag)
	default:
	}
	switch a.fate {
	case declinedDebited:
		return no, nil
	case crashAfterDebit:
		panic(http.ErrAbortHandler)
	case replyLostOnce, replyLost, twiceAndLost, debitedLate:
		return idempotency.Answer{}, errLost
	default:
		return yes, nil
	}
}

// Ask implements [idempotency.Bank].
func (b *bank) Ask(_ context.Context, payment idempotency.Payment) (idempotency.Answer, error) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	switch b.open(payment).fate {
	case requestLostOnce:
		return idempotency.Answer{Verdict: idempotency.Unseen}, nil
	case replyLostOnce:
		return idempotency.Answer{Verdict: idempotency.Approved}, nil
	default:
		return idempotency.Answer{}, errLost
	}
}

func (b *bank) debit(a *account, lag reconcile.Date) {
	a.debits++
	b.post(a, "debit", lag)
}

// mayReverse gives a debit back unasked, as banks do within the window.
func (b *bank) mayReverse(a *account, lag reconcile.Date) {
	if a.random.IntN(3) == 0 {
		b.saw("the bank reverses on its own")
		a.bankReturns++
		b.post(a, "reversal", lag+reconcile.Date(a.random.IntN(settlesWithinDays)))
	}
}

func (b *bank) post(a *account, kind string, lag reconcile.Date) {
	a.lines++
	for behind, source := range sourcesOf[a.Rail] {
		f := file{source, b.today + lag + reconcile.Date(behind)}
		if b.files[f] == nil {
			b.files[f] = &strings.Builder{}
		}
		fmt.Fprintf(b.files[f], "%s-%d,%s,%s,%s,%s\n", a.Reference, a.lines, a.Reference, kind, a.Amount.Number(), a.Amount.Currency)
	}
}

// writeFiles delivers a date's files.
func (b *bank) writeFiles(date reconcile.Date) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	for _, sources := range sourcesOf {
		for _, source := range sources {
			text := "line_id,reference,type,amount,currency\n"
			if lines := b.files[file{source, date}]; lines != nil {
				text += lines.String()
				delete(b.files, file{source, date})
			}
			b.must(os.WriteFile(filepath.Join(b.dir, fmt.Sprintf("%s-%s.csv", source, date)), []byte(text), 0o600))
		}
	}
}

// hasMoreToSay reports whether some line has yet to reach a file.
func (b *bank) hasMoreToSay() bool {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return len(b.files) > 0
}
