package demo

import "reconcile/reconcile"

// Fault is something that went wrong on purpose. What comes of it is the job's to decide.
type Fault struct {
	Rail, Reference string
	Story           string
}

// Faults are all that were planted, and the ones that the next commands are about.
type Faults struct {
	All              []Fault
	ChargedTwice     Fault
	Mistyped, Unpaid Fault // the same payment, as the provider and as the ledger have it
}

func (f *Faults) add(rail *rail, reference, story string) Fault {
	fault := Fault{rail.name, reference, story}
	f.All = append(f.All, fault)
	return fault
}

// plantFaults times each fault so that the last night shows every state of an action.
func (s *shop) plantFaults() (f Faults) {
	timedOut := s.sell(upi, lastDay, reconcile.Pending, 1_499_00)
	s.debit(timedOut)
	f.add(upi, timedOut.reference, "timed out, but the shopper paid")

	abandoned := s.sell(upi, lastDay-1, reconcile.Pending, 349_00)
	f.add(upi, abandoned.reference, "timed out, and no debit ever came")

	retried := s.sell(card, lastDay-3, reconcile.Succeeded, 89_90)
	s.debit(retried)
	s.debit(retried)
	f.ChargedTwice = f.add(card, retried.reference, "a retry charged the card twice")

	crashed := s.sell(mpesa, lastDay-1, 0, 2_400_00)
	crashed.key = crashed.reference
	s.debit(crashed)
	f.add(mpesa, crashed.reference, "debited, then our server crashed")

	fresh := s.sell(upi, lastDay, reconcile.Failed, 799_00)
	s.debit(fresh)
	f.add(upi, fresh.reference, "failed, yet debited; may come back")

	large := s.sell(upi, 0, reconcile.Failed, 64_999_00)
	s.debit(large)
	f.add(upi, large.reference, "failed, yet debited; needs 2 people")

	unpaid := s.sell(mpesa, lastDay-2, reconcile.Pending, 3_150_00)
	mistyped := s.debit(unpaid)
	mistyped.quoted = "IVN" + unpaid.reference[len("INV"):]
	f.Mistyped = f.add(mpesa, mistyped.quoted, "the payer mistyped the account")
	f.Unpaid = f.add(mpesa, unpaid.reference, "looks unpaid, but may be the above")

	refunded := s.sell(card, 0, reconcile.Failed, 42_50)
	s.debit(refunded)
	s.move(refunded, reconcile.Refund, lastDay-1)
	f.add(card, refunded.reference, "failed, yet debited; our refund shows")

	returned := s.sell(mpesa, 2, reconcile.Failed, 1_200_00)
	s.debit(returned)
	s.move(returned, reconcile.Reversal, 3)
	f.add(mpesa, returned.reference, "failed, yet debited; came back itself")

	lost := s.sell(card, 1, reconcile.Succeeded, 249_00)
	f.add(card, lost.reference, "succeeded, but the money never came")

	disputed := s.sell(card, 0, reconcile.Succeeded, 119_00)
	s.debit(disputed)
	s.move(disputed, reconcile.Chargeback, lastDay-1)
	f.add(card, disputed.reference, "a chargeback that the ledger lacks")
	return f
}
