package rules_test

import "testing"

func TestGapsAndWindows(t *testing.T) {
	playAll(t, map[string]string{
		"a window counts delivery days": `set window=2 sources=bank+network weekdays=bank
			day 4, pending A 500
			day 7, =
			day 8, = fail ready A 500`,
		"a change opens it again": `set window=2
			pending A 500
			day 2, pending A 400
			day 3, =
			day 4, = fail ready A 400`,
		"a missing file stops the rail": `pending A 500, missing upi/bank, = missing_file upi/bank 1
			clear upi/bank, = fail ready A 500`,
		"a waived day closes nothing": `set window=1
			pending A 500
			day 2, missing upi/bank, waive upi/bank, =
			day 3, = fail ready A 500`,
		"a reversal waits for the bank": `set window=2
			failed A 500, debit A 500, = reverse scheduled A 500
			day 3, = reverse ready A 500`,
		"and is cancelled if the bank acts": `set window=2
			failed A 500, debit A 500, = reverse scheduled A 500
			day 2, reversal A 500, =`,
		"a key with no payment waits for every rail": `set rails=upi+card
			key K in_progress, missing card/bank, = missing_file card/bank 1
			clear card/bank, = fail ready K 0`,
	})
}

func TestWhoseLinesTheyAre(t *testing.T) {
	playAll(t, map[string]string{
		"a return finds its parent in a late file": `set window=2
			failed A 500, missing upi/bank
			day 2, refund - 500 parent=ch1, = missing_file upi/bank 1
			day 1, clear upi/bank, debit A 500 provider=ch1
			day 5, =`,
		"and loses it with a corrected one": `set window=2
			failed A 500, debit A 500 provider=ch1
			day 2, refund - 500 parent=ch1, =
			day 1, clear upi/bank, = unreferenced_line`,
		"two debits with one id are no parent": `succeeded A 5, debit A 5 provider=ch1, succeeded B 5, debit B 5 provider=ch1
			refund - 5 parent=ch1, = unreferenced_line`,
		"a reference that ended in balance starts afresh": `succeeded A 500, debit A 500
			day 9, pending A 700 id=p2, debit A 700, = complete ready A 700`,
		"another order's debit does not pay for a new payment": `set window=2, failed A 500 order=o1, debit A 500
			day 2, succeeded A 500 id=p2 order=o2, = duplicate_reference A`,
		"one that did not is judged whole": `succeeded A 500
			day 9, pending A 700 id=p2, debit A 700, = duplicate_reference A`,
	})
}

func TestWhoseKeysTheyAre(t *testing.T) {
	playAll(t, map[string]string{
		"a payment that succeeded outranks one that failed": `failed A 500 key=K, succeeded B 500 key=K, debit B 500
			key K in_progress, = complete ready B 500`,
		"another client's key is not the payment's": `succeeded A 500 key=K, debit A 500, key K in_progress client=2, = fail ready K 0`,
		"a payment on another rail has the key": `set rails=upi+card
			succeeded A 500 key=K rail=card, debit A 500 rail=card, key K in_progress, = complete ready A 500`,
		"a payment that ended before the key was made had an earlier use of it": `succeeded A 500 key=K, debit A 500
			day 40, key K in_progress, = fail ready K 0`,
	})
}

func TestMovedPayments(t *testing.T) {
	playAll(t, map[string]string{
		"only the newest row stands": `set window=2
			pending A 500 id=p
			day 2, succeeded B 500 id=p, debit B 500
			day 9, =`,
		"on any rail": `set rails=upi+card window=2
			pending A 500
			day 2, succeeded A 500 rail=card, debit A 500 rail=card
			day 9, =`,
		"the debit that it leaves behind is nobody's": `set window=2
			failed A 500 id=p, debit A 500
			day 2, succeeded B 500 id=p
			day 3, = reverse held A 500 unknown_debit`,
		"two clients may share an id": `set window=2
			pending A 500 id=p
			day 2, succeeded B 70 id=p client=2, debit B 70
			day 3, = fail ready A 500`,
	})
}

func TestDuplicatePayments(t *testing.T) {
	const second = ", succeeded B 500 order=o hour=13, debit B 500"
	playAll(t, map[string]string{
		"the first that paid is kept":           "succeeded A 500 order=o, debit A 500" + second + ", = reverse held B 500 duplicate_payment",
		"a success outranks an earlier pending": "pending A 500 order=o, debit A 500" + second + ", = reverse held A 500 duplicate_payment",
		"a key stands in for the order":         "succeeded A 5 key=K, debit A 5, pending B 5 key=K, debit B 5, = reverse held B 5 duplicate_payment",
		"a part refund hides nothing": "succeeded A 500 order=o refunded=100, debit A 500, refund A 100" + second +
			", = reverse held B 500 duplicate_payment",
		"one that was never debited is not kept": "succeeded A 500 order=o" + second + ", = missing_settlement A",
		"nor one that was charged back":          "succeeded A 500 order=o, debit A 500, chargeback A 500" + second + ", = unexpected_return A",
		"nor one that was refunded":              "refunded A 500 order=o, debit A 500, refund A 500" + second + ", =",
		"nor one whose refund is pending":        "set window=2, succeeded A 500 order=o, debit A 500, refund A 500 status=pending" + second + ", =",
		"another amount is another purchase":     "succeeded A 400 order=o, debit A 400" + second + ", =",
		"and so is a later month's":              "succeeded A 500 order=o, debit A 500, day 30" + second + ", =",
	})
}

func TestPayouts(t *testing.T) {
	const batch = "set sources=psp+payouts window=1, succeeded A 500, debit A 500 fee=10 batch=po1, "
	playAll(t, map[string]string{
		"by reference": batch + "day 2, payout po1 490 source=payouts, day 5, =",
		"by amount":    batch + "day 2, payout - 490 source=payouts, day 5, =",
		"missing":      batch + "=, day 2, = payout_missing po1",
		"short":        batch + "day 2, payout po1 480 source=payouts, = payout_mismatch po1",
		"unknown":      batch + "day 2, payout po1 490 source=payouts, payout X 9 source=payouts, day 3, = unknown_payout X",
		"a batch's date goes back with a corrected file": batch + `day 3, succeeded B 5, debit B 5 batch=po1, =
			clear upi/psp, = payout_missing po1`,
	})
}
