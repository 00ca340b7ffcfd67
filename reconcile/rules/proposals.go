package rules

import (
	"cmp"
	"fmt"
	"slices"

	"reconcile/reconcile"
)

// Proposal is an action that the facts call for.
type Proposal struct {
	reconcile.Instruction
	Finding reconcile.Finding
	Debit   string           // which debit a reversal returns
	Holds   reconcile.Causes // why a person must see it first

	partial bool // it, or another beside it, is not of a whole debit
}

func (d *decision) instruction(kind reconcile.ActionKind, p *reconcile.PaymentRow) reconcile.Instruction {
	i := reconcile.Instruction{Kind: kind, Rail: d.Rail.Name, Reference: d.MatchKey.Reference()}
	if p != nil {
		i.PaymentID, i.ClientID, i.IdemKey = p.ID, p.ClientID, p.IdemKey
		i.Amount, i.ExpectedStatus = p.Amount, assumedStatus(p, d.Reviews).String()
	}
	return i
}

func (d *decision) propose(i reconcile.Instruction, debit string) Proposal {
	i.ID = reconcile.ActionID(&i, d.MatchKey, debit)
	return Proposal{Instruction: i, Debit: debit}
}

// end completes or fails a payment, and its key with it.
func (d *decision) end(kind reconcile.ActionKind, p *reconcile.PaymentRow) Proposal {
	return d.propose(d.instruction(kind, p), "")
}

func (d *decision) failKey(key reconcile.KeyID) Proposal {
	i := d.instruction(reconcile.Fail, nil)
	i.ClientID, i.IdemKey, i.ExpectedStatus = key.ClientID, key.IdemKey, reconcile.KeyInProgress
	return d.propose(i, "")
}

// reversal is an instruction, less its amount, after which we keep so much.
func (d *decision) reversal(keep int64) reconcile.Instruction {
	i := d.instruction(reconcile.Reverse, d.payer)
	if orphans := d.orphanKeys(); d.payer == nil && len(orphans) > 0 && d.status != reconcile.Failed {
		i.ClientID, i.IdemKey, i.ExpectedStatus = orphans[0].ClientID, orphans[0].IdemKey, reconcile.KeyInProgress
	}
	i.Ends = keep == 0 && d.status != reconcile.Succeeded && d.awaitsEnding(&i)
	return i
}

// debit is one whole debit. Its name is its amount and its place among equal
// ones, which holds even if a file is sent again with other line ids.
type debit struct {
	name  string
	minor int64
	line  *reconcile.LineRow // nil if every line of its amount has had money returned
}

// unreversedDebits returns the debits that none of our reversals has, latest first.
func (d *decision) unreversedDebits(currency reconcile.Currency) (debits []debit) {
	lines := slices.DeleteFunc(slices.Clone(d.source.Lines), func(l CountedLine) bool {
		return !isDebit(l.LineRow) || l.Amount.Currency != currency
	})
	slices.SortStableFunc(lines, func(a, b CountedLine) int { return cmp.Compare(a.First, b.First) })
	reversedNames, reversedLines := map[string]bool{}, map[string]bool{}
	for _, r := range d.Reviews {
		if r.State.Released() && !d.isEarlier(r.Action) {
			reversedNames[r.Action.Debit], reversedLines[r.Action.LineID] = true, r.Action.LineID != ""
		}
	}
	returned := d.source.returnedByParent()
	untouched, places := map[int64][]*reconcile.LineRow{}, map[int64]int{}
	for _, l := range lines {
		minor := l.Amount.Minor
		if returned[l.ProviderID] > 0 {
			returned[l.ProviderID] -= minor // several debits may share the provider's id
		} else if !reversedLines[l.ID] {
			untouched[minor] = append(untouched[minor], l.LineRow)
		}
		places[minor]++
		if name := fmt.Sprintf("%s #%d", l.Amount, places[minor]); !reversedNames[name] {
			debits = append(debits, debit{name: name, minor: minor})
		}
	}
	slices.Reverse(debits)
	for i := range debits {
		if left := untouched[debits[i].minor]; len(left) > 0 {
			debits[i].line, untouched[debits[i].minor] = left[len(left)-1], left[:len(left)-1]
		}
	}
	return debits
}

func (whole debit) reverse(i reconcile.Instruction, currency reconcile.Currency) reconcile.Instruction {
	i.Amount = reconcile.Money{Minor: whole.minor, Currency: currency}
	if whole.line != nil {
		i.LineID, i.ProviderID = whole.line.ID, whole.line.ProviderID
	}
	return i
}

// reverseDownTo brings the net down to keep, by whole debits where it can.
func (d *decision) reverseDownTo(b Balance, keep int64) (proposals []Proposal) {
	excess := b.Net() - keep - d.undone(b.Currency)
	debits, reversal := d.unreversedDebits(b.Currency), d.reversal(keep)
	if at := slices.IndexFunc(debits, func(whole debit) bool { return whole.minor == excess }); at >= 0 {
		debits = debits[at : at+1]
	}
	for _, whole := range debits {
		if whole.minor <= excess {
			p := d.propose(whole.reverse(reversal, b.Currency), whole.name)
			p.partial = whole.line == nil
			proposals, excess = append(proposals, p), excess-whole.minor
		}
	}
	if excess > 0 {
		proposals = append(proposals, d.reversePart(b, excess, keep))
		for i := range proposals {
			proposals[i].partial = true
		}
	}
	return proposals
}

// reverseNet gives back, in one action, all that is left of money that we did not ask for.
func (d *decision) reverseNet(b Balance) []Proposal {
	net := b.Net() - d.undone(b.Currency)
	if net <= 0 {
		return nil
	}
	if whole := d.reverseDownTo(b, 0); len(whole) == 1 {
		return whole
	}
	return []Proposal{d.reversePart(b, net, 0)}
}

func (d *decision) reversePart(b Balance, minor, keep int64) Proposal {
	i := d.reversal(keep)
	i.Amount = b.money(minor)
	return d.propose(i, fmt.Sprintf("%s of %s", i.Amount, b.money(b.Taken)))
}

// undone is how much of our reversals came back to us. Sending it again is for a person to order.
func (d *decision) undone(currency reconcile.Currency) (minor int64) {
	for _, r := range d.Reviews {
		if r.Conflict.Code == reconcile.ConflictReturnUndone && r.Action.Amount.Currency == currency {
			minor += r.Action.Amount.Minor
		}
	}
	return minor
}

// onceCompleted is for reversals that go with a complete, which is carried out first.
func onceCompleted(proposals []Proposal) []Proposal {
	for i := range proposals {
		proposals[i].ExpectedStatus = reconcile.Succeeded.String()
	}
	return proposals
}
