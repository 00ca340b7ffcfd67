package reconcile

import (
	"cmp"
	"fmt"
	"strings"
)

// narrator puts a case into plain sentences: what happened, where it can be
// read, and what to do. They hold no ages, so they stay the same from day to day.
type narrator struct {
	rail    *railState
	keyRail *railState // whose files the keys came from
	*Case
}

var advice = map[Finding]string{
	StillPending:        "The window has closed, so ask the provider how it ended.",
	SourcesDisagree:     "The window has closed, so ask the sources which is right.",
	BeforeStart:         "It is older than the first reconciled date, so look it up in earlier statements and resolve it by hand.",
	DuplicateReference:  "Lines cannot be told apart by reference, so find which payment was debited and mend the ledger.",
	ConflictingLine:     "Ask the source which is right, and replace the wrong file.",
	CurrencyMismatch:    "The debit is in another currency; check it with the provider.",
	AmountMismatch:      "That is not the payment's amount; check it with the provider.",
	DuplicatePayment:    "Approve the reversal unless the shopper meant to pay twice.",
	MissingSettlement:   "The window has closed, so ask the provider where the money is.",
	RefundNotSettled:    "The window has closed, so check that the refund was sent.",
	DuplicateDebit:      "The shopper paid too much: reverse what is extra.",
	UncertainDebited:    "The shopper paid: complete the payment.",
	UncertainNotDebited: "The window has closed and the shopper has not paid: fail the payment.",
	FailedButDebited:    "The shopper paid for nothing: reverse the debit.",
	OrphanKeyDebited:    "The shopper paid and no payment was written: reverse the debit.",
	StuckKey:            "Retries are blocked until the key is ended.",
	UnknownDebit:        "Link it to its payment, approve the reversal, or reject that if the money is ours.",
	UnexpectedReturn:    "More went back than the ledger records; record it, or dispute it.",
	UnreferencedLine:    "Link it to its payment, or resolve it with a note.",
	ActionOverdue:       "Check that it was carried out.",
	ActionConflict:      "Find out whether it was carried out, then reject it, approve it or resolve this.",
	ActionRefused:       "Carry it out by hand and tick it off, approve it to send it again, or reject it.",
	ActionUnconfirmed:   "Ask the provider: tick it off if it was carried out, or approve it to send it again.",
}

// linesTold bounds a sentence.
const linesTold = 4

func (n narrator) mismatch(v *Verdict, found *Found) Mismatch {
	m := Mismatch{Finding: found.Finding, Rail: n.Rail.Name, Subject: n.Subject, Reference: referenceOf(n.Subject),
		AtStake: found.AtStake, Dated: n.Opened}
	use := n.Earlier.Until
	if found.Finding.AboutAction() {
		use = 0
	}
	m.ID = mismatchID(m.Rail, m.Subject, m.Finding, use)

	var s standing
	s.choosePayment(n.Case, v.Reviews, 0)
	if p := s.payment; p != nil {
		m.PaymentID, m.ClientID, m.IdemKey, m.OurStatus, m.Ours = p.ID, p.ClientID, p.IdemKey, p.Status.String(), p.Amount
	} else if orphans := n.orphanKeys(); len(orphans) > 0 {
		m.ClientID, m.IdemKey, m.OurStatus = orphans[0].ClientID, orphans[0].IdemKey, KeyInProgress
	}
	m.Theirs.Currency = m.Ours.Currency
	for _, sum := range n.clearest().Sums {
		if m.Theirs.Minor == 0 || sum.Currency != m.Ours.Currency && sum.Debited > 0 {
			m.Theirs = Money{sum.Debited - sum.Returned, sum.Currency}
		}
	}
	if found.Finding == UnreferencedLine {
		m.Theirs, m.Dated = found.AtStake, n.lines[0].Last
	}
	m.Detail = n.happened(v, found) + " " + advice[found.Finding]
	return m
}

func (n narrator) happened(v *Verdict, found *Found) string {
	switch {
	case found.Finding.AboutAction():
		sentences := make([]string, len(found.About))
		for i, a := range found.About {
			why := a.Note
			for _, r := range v.Reviews {
				if r.Action == a {
					why = cmp.Or(r.Conflict, why)
				}
			}
			sentences[i] = actionSentence(a, found.Finding, why)
		}
		return strings.Join(sentences, " ")
	case found.Finding == UnreferencedLine:
		return fmt.Sprintf("%s shows %s with no reference.", n.rail.memory.Sources[n.lines[0].Source].Name, n.line(n.lines[0].LineFact))
	case found.Finding == ConflictingLine && n.Conflict[0].Status == n.Conflict[1].Status && sameMovement(n.Conflict[0], n.Conflict[1]):
		return fmt.Sprintf("%s and %s are alike and were counted once, but the bank marks them as two bookings, so the shopper may have been charged twice. "+
			"One statement for the whole day would tell.", n.line(n.Conflict[0]), n.line(n.Conflict[1]))
	case found.Finding == ConflictingLine:
		return fmt.Sprintf("Line %s is told as %s and as %s.", n.Conflict[0].ID, n.line(n.Conflict[0]), n.line(n.Conflict[1]))
	case found.Finding == DuplicatePayment && n.RepeatOf != nil:
		return fmt.Sprintf("%s; %s. It repeats payment %s (%s on %s), which is kept.", n.ours(), n.theirs(),
			n.RepeatOf.PaymentID, referenceOf(n.RepeatOf.Reference), n.RepeatOf.Rail)
	}
	return n.ours() + "; " + n.theirs() + "."
}

func actionSentence(a *Action, finding Finding, why string) string {
	name := strings.TrimSpace(fmt.Sprintf("%s %s", a.Kind, a.Amount))
	switch finding {
	case ActionOverdue:
		return fmt.Sprintf("Action %s (%s) was released on %s, and its effect has not shown.", a.ID, name, a.ReleasedOn)
	case ActionRefused:
		return fmt.Sprintf("Action %s (%s) was refused: %s.", a.ID, name, why)
	case ActionUnconfirmed:
		return fmt.Sprintf("Action %s (%s) may or may not have been carried out: %s.", a.ID, name, why)
	}
	return fmt.Sprintf("Action %s (%s) was released, but %s.", a.ID, name, why)
}

// MismatchAbout returns the mismatch of an action that is refused or
// unconfirmed, so that whoever delivers it need not wait for the next run.
func MismatchAbout(a *Action, on Date) Mismatch {
	finding := ActionRefused
	if a.State == Unconfirmed {
		finding = ActionUnconfirmed
	}
	return Mismatch{ID: mismatchID(a.Rail, a.Subject, finding, 0), Finding: finding, Status: Open,
		Rail: a.Rail, Subject: a.Subject, Reference: a.Reference, PaymentID: a.PaymentID, ClientID: a.ClientID, IdemKey: a.IdemKey,
		AtStake: a.Amount, FirstSeen: on, FoundOn: on, Dated: on, ActionIDs: a.ID,
		Detail: actionSentence(a, finding, a.Note) + " " + advice[finding]}
}

func (n narrator) ours() string {
	var parts []string
	for _, p := range n.Payments[:min(len(n.Payments), linesTold)] {
		parts = append(parts, describePayment(p.PaymentFact)+" ("+n.rail.files.locate(p.Origin, p.Row)+")")
	}
	for _, key := range n.Keys {
		if key.InProgress && key.Elsewhere == 0 {
			parts = append(parts, "key "+key.IdemKey+" is in progress ("+n.keyRail.files.locate(key.Origin, key.Row)+")")
		}
	}
	if len(n.Payments) == 0 {
		parts = append(parts, "the ledger has no payment")
	}
	text := strings.Join(parts, " and ")
	return strings.ToUpper(text[:1]) + text[1:]
}

func (n narrator) theirs() string {
	if len(n.lines) == 0 {
		return "no file shows a line"
	}
	if n.agreed() && n.PendingLine == nil {
		return n.shows(n.clearest())
	}
	parts := make([]string, len(n.Witnesses))
	for i := range n.Witnesses {
		parts[i] = n.shows(&n.Witnesses[i])
	}
	return strings.Join(parts, ", but ")
}

func (n narrator) shows(w *Witness) string {
	if len(w.Lines) == 0 {
		return w.Name + " shows nothing"
	}
	var parts []string
	for _, l := range w.Lines[:min(len(w.Lines), linesTold)] {
		parts = append(parts, n.line(l.LineFact))
	}
	if more := len(w.Lines) - linesTold; more > 0 {
		parts = append(parts, fmt.Sprintf("%d more", more))
	}
	return w.Name + " shows " + strings.Join(parts, " and ")
}

func (n narrator) line(l *LineFact) string {
	return "a " + describeLine(l) + " (" + n.rail.files.locate(l.Origin, l.Row) + ")"
}

func describePayment(p *PaymentFact) string {
	text := "payment " + p.ID + " of " + p.Amount.String() + " is " + p.Status.String()
	if p.Refunded > 0 {
		text += ", with " + Money{p.Refunded, p.Amount.Currency}.String() + " refunded"
	}
	return text
}

func describeLine(l *LineFact) string {
	kind := l.Type.String()
	if l.Type == Reinstated {
		kind = "reinstatement"
	}
	if l.Status != LineSettled {
		kind = l.Status.String() + " " + kind
	}
	return kind + " of " + l.Amount.String()
}

// paidOn is the date on which the shopper paid, as near as is known.
func (n narrator) paidOn() Date {
	date := min(n.First, n.AsOf)
	for _, p := range n.Payments {
		date = min(date, n.rail.dateOf(p.CreatedAt))
	}
	for _, key := range n.Keys {
		if key.InProgress {
			date = min(date, n.rail.dateOf(key.CreatedAt))
		}
	}
	return date
}
