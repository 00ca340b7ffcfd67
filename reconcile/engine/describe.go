package engine

import (
	"fmt"
	"strings"

	"reconcile/reconcile"
	"reconcile/reconcile/rules"
)

// A mismatch's detail is plain sentences: what happened, where it can be read, and
// what to do. They hold no ages, so they stay the same from day to day.

var advice = map[reconcile.Finding]string{
	reconcile.StillPending:        "The window has closed, so ask the provider how it ended.",
	reconcile.SourcesDisagree:     "The window has closed, so ask the sources which is right.",
	reconcile.BeforeStart:         "It is older than the first reconciled date, so look it up in earlier statements and resolve it by hand.",
	reconcile.DuplicateReference:  "Lines cannot be told apart by reference, so find which payment was debited and mend the ledger.",
	reconcile.ConflictingLine:     "Ask the source which is right, and replace the wrong file.",
	reconcile.CurrencyMismatch:    "The debit is in another currency; check it with the provider.",
	reconcile.AmountMismatch:      "That is not the payment's amount; check it with the provider.",
	reconcile.DuplicatePayment:    "Approve the reversal unless the shopper meant to pay twice.",
	reconcile.MissingSettlement:   "The window has closed, so ask the provider where the money is.",
	reconcile.RefundNotSettled:    "The window has closed, so check that the refund was sent.",
	reconcile.DuplicateDebit:      "The shopper paid too much: reverse what is extra.",
	reconcile.UncertainDebited:    "The shopper paid: complete the payment.",
	reconcile.UncertainNotDebited: "The window has closed and the shopper has not paid: fail the payment.",
	reconcile.FailedButDebited:    "The shopper paid for nothing: reverse the debit.",
	reconcile.OrphanKeyDebited:    "The shopper paid and no payment was written: reverse the debit.",
	reconcile.StuckKey:            "Retries are blocked until the key is ended.",
	reconcile.UnknownDebit:        "Link it to its payment, approve the reversal, or reject that if the money is ours.",
	reconcile.UnexpectedReturn:    "More went back than the ledger records; record it, or dispute it.",
	reconcile.UnreferencedLine:    "Link it to its payment, or resolve it with a note.",
	reconcile.ActionOverdue:       "Check that it was carried out.",
	reconcile.ActionConflict:      "Find out whether it was carried out, then reject it, approve it or resolve this.",
	reconcile.ActionRefused:       "Carry it out by hand and tick it off, approve it to send it again, or reject it.",
	reconcile.ActionUnconfirmed:   "Ask the provider: tick it off if it was carried out, or approve it to send it again.",
}

// factsTold bounds a sentence.
const factsTold = 4

func describe(c *rules.Case, v *rules.Verdict, found *rules.Found) string {
	return describer{c}.happened(v, found) + " " + advice[found.Finding]
}

type describer struct{ *rules.Case }

func (d describer) happened(v *rules.Verdict, found *rules.Found) string {
	switch kept := d.Ties.DuplicateOf; {
	case found.Finding.AboutAction():
		return describeActions(v, found)
	case found.Finding == reconcile.UnreferencedLine:
		return fmt.Sprintf("%s shows %s with no reference.", d.Rail.History.Sources[d.Lines[0].Source].Name, d.line(d.Lines[0].LineRow))
	case found.Finding == reconcile.ConflictingLine:
		return d.conflict(d.Conflict[0], d.Conflict[1])
	case found.Finding == reconcile.DuplicatePayment && kept != nil:
		return fmt.Sprintf("%s; %s. It repeats payment %s (%s on %s), which is kept.", d.ours(), d.theirs(),
			kept.PaymentID, kept.MatchKey.Reference(), kept.Rail)
	}
	return d.ours() + "; " + d.theirs() + "."
}

func (d describer) conflict(a, b *reconcile.LineRow) string {
	if a.Status == b.Status && a.Type == b.Type && a.Amount == b.Amount {
		return fmt.Sprintf("%s and %s are alike and were counted once, but the bank marks them as two bookings, so the shopper may have been charged twice. "+
			"One statement for the whole day would tell.", d.line(a), d.line(b))
	}
	return fmt.Sprintf("Line %s is told as %s and as %s.", a.ID, d.line(a), d.line(b))
}

func describeActions(v *rules.Verdict, found *rules.Found) string {
	conflicts := map[*reconcile.Action]reconcile.Cause{}
	for _, r := range v.Reviews {
		conflicts[r.Action] = r.Conflict
	}
	var sentences []string
	for _, a := range found.About[:min(len(found.About), factsTold)] {
		why := a.Answer
		if found.Finding == reconcile.ActionConflict {
			why = conflicts[a].String()
		}
		sentences = append(sentences, describeAction(a, found.Finding, why))
	}
	if more := len(found.About) - factsTold; more > 0 {
		sentences = append(sentences, fmt.Sprintf("So it is with %d more.", more))
	}
	return strings.Join(sentences, " ")
}

func describeAction(a *reconcile.Action, finding reconcile.Finding, why string) string {
	name := strings.TrimSpace(fmt.Sprintf("%s %s", a.Kind, a.Amount))
	switch finding {
	case reconcile.ActionOverdue:
		return fmt.Sprintf("Action %s (%s) was released on %s, and its effect has not shown.", a.ID, name, a.ReleasedOn)
	case reconcile.ActionRefused:
		return fmt.Sprintf("Action %s (%s) was refused: %s.", a.ID, name, why)
	case reconcile.ActionUnconfirmed:
		return fmt.Sprintf("Action %s (%s) may or may not have been carried out: %s.", a.ID, name, why)
	}
	return fmt.Sprintf("Action %s (%s) was released, but %s.", a.ID, name, why)
}

func (d describer) ours() string {
	var parts []string
	for _, p := range d.Payments[:min(len(d.Payments), factsTold)] {
		parts = append(parts, describePayment(p.PaymentRow)+" ("+d.Rail.History.Files.Locate(p.Origin, p.Row)+")")
	}
	for _, key := range d.Keys {
		if key.InProgress && key.Elsewhere == 0 && len(parts) < 2*factsTold {
			parts = append(parts, "key "+key.IdemKey+" is in progress ("+d.LedgerKeys.Rail.History.Files.Locate(key.Origin, key.Row)+")")
		}
	}
	if len(d.Payments) == 0 {
		parts = append(parts, "the ledger has no payment")
	}
	text := strings.Join(parts, " and ")
	return strings.ToUpper(text[:1]) + text[1:]
}

func (d describer) theirs() string {
	if len(d.Lines) == 0 {
		return "no file shows a line"
	}
	if d.LinesAreFinal() {
		return d.shows(d.Clearest())
	}
	parts := make([]string, len(d.Sources))
	for i := range d.Sources {
		parts[i] = d.shows(&d.Sources[i])
	}
	return strings.Join(parts, ", but ")
}

func (d describer) shows(source *rules.SourceLines) string {
	if len(source.Lines) == 0 {
		return source.Name + " shows nothing"
	}
	var parts []string
	for _, l := range source.Lines[:min(len(source.Lines), factsTold)] {
		parts = append(parts, d.line(l.LineRow))
	}
	if more := len(source.Lines) - factsTold; more > 0 {
		parts = append(parts, fmt.Sprintf("%d more", more))
	}
	return source.Name + " shows " + strings.Join(parts, " and ")
}

func (d describer) line(l *reconcile.LineRow) string {
	return "a " + describeLine(l) + " (" + d.Rail.History.Files.Locate(l.Origin, l.Row) + ")"
}

func describePayment(p *reconcile.PaymentRow) string {
	text := "payment " + p.ID + " of " + p.Amount.String() + " is " + p.Status.String()
	if p.Refunded > 0 {
		text += ", with " + reconcile.Money{Minor: p.Refunded, Currency: p.Amount.Currency}.String() + " refunded"
	}
	return text
}

func describeLine(l *reconcile.LineRow) string {
	kind := l.Type.String()
	if l.Type == reconcile.Reinstated {
		kind = "reinstatement"
	}
	if l.Status != reconcile.LineSettled {
		kind = l.Status.String() + " " + kind
	}
	return kind + " of " + l.Amount.String()
}

func describePayout(rail *rules.Rail, f *rules.PayoutFinding) string {
	if f.Batch == nil {
		return fmt.Sprintf("The bank shows a credit of %s (%s) that matches no batch. Find the provider's report for it, or resolve it if it is no payout.",
			f.Theirs, rail.History.Files.Locate(f.Credit.Origin, f.Credit.Row))
	}
	problem := "no bank credit shows it. Ask the provider where it went."
	if f.Credit != nil {
		problem = fmt.Sprintf("the bank credited %s (%s). Ask the provider about the difference.",
			f.Theirs, rail.History.Files.Locate(f.Credit.Origin, f.Credit.Row))
	}
	return fmt.Sprintf("The %d lines of batch %s from %s come to %s after returns and fees, but %s",
		f.Batch.Lines, f.Batch.PayoutID, rail.History.Sources[f.Batch.Source].Name, f.Ours, problem)
}
