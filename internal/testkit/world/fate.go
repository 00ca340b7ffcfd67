package world

// fate is what happens to a payment: what the ledger records, what the
// witnesses show, and what ought to be done about it.
type fate struct {
	status    string // the payment's; empty if the ledger has no row
	keyStatus string // empty if the ledger has no key
	moves     []move // in the witnesses' files
	retried   bool   // paid a second time under a fresh key; the verdict is the retry's

	finding string
	action  string
	held    bool
}

// move is one movement of money, which both witnesses show.
type move struct {
	kind   string
	late   bool  // up to a window after the debit
	off    int64 // paise more than the payment's amount
	repeat bool  // the move before it again, as overlapping files give it
}

const (
	succeeded  = "succeeded"
	failed     = "failed"
	pending    = "pending"
	completed  = "completed"
	inProgress = "in_progress"
)

var (
	debit     = move{kind: "debit"}
	justDebit = []move{debit}

	paid     = fate{status: succeeded, keyStatus: completed, moves: justDebit}
	declined = fate{status: failed, keyStatus: completed}
	refunded = fate{status: succeeded, keyStatus: completed, moves: []move{debit, {kind: "refund", late: true}}}

	replyLost = fate{status: pending, keyStatus: inProgress, moves: justDebit, finding: "uncertain_debited", action: "complete"}

	faults = []fate{
		replyLost,
		replyLost,
		{status: pending, keyStatus: inProgress, finding: "uncertain_not_debited", action: "fail"},
		{status: pending, keyStatus: inProgress, moves: []move{debit, {kind: "reversal"}}, finding: "uncertain_not_debited", action: "fail"},
		{status: failed, keyStatus: completed, moves: justDebit, finding: "failed_but_debited", action: "reverse"},
		{status: failed, keyStatus: completed, moves: []move{debit, {kind: "reversal", late: true}}},
		{status: succeeded, keyStatus: completed, moves: []move{debit, {kind: "debit", late: true}}, finding: "duplicate_debit", action: "reverse"},
		{status: succeeded, keyStatus: completed, moves: []move{debit, {kind: "debit", late: true, repeat: true}}},
		{status: succeeded, keyStatus: completed, moves: []move{{kind: "debit", off: 7}}, finding: "amount_mismatch"},
		{status: succeeded, keyStatus: completed, finding: "missing_settlement"},
		{status: succeeded, keyStatus: completed, moves: justDebit, retried: true, finding: "duplicate_payment", action: "reverse", held: true},
		{keyStatus: inProgress, moves: justDebit, finding: "orphan_key_debited", action: "reverse"},
		{keyStatus: inProgress, finding: "stuck_key", action: "fail"},
		// Above every payment's amount, or it would hold the fail of one that equals it.
		{moves: []move{{kind: "debit", off: largestPaise}}, finding: "unknown_debit", action: "reverse", held: true},
	}
)

// The shares of sound payments that are declined, and partly refunded.
const (
	declinedShare = 0.04
	refundedShare = 0.01
)

// fateOf turns a number from 0 up to 1 into a fate.
func (w World) fateOf(chance float64) *fate {
	switch {
	case chance < w.Faults:
		return &faults[int(chance/w.Faults*float64(len(faults)))%len(faults)]
	case chance > 1-declinedShare:
		return &declined
	case chance > 1-declinedShare-refundedShare:
		return &refunded
	default:
		return &paid
	}
}
