package rules_test

import "testing"

func TestReviews(t *testing.T) {
	const reversal = "failed A 500, debit A 500, = reverse ready A 500, day 2, "
	const ofSecondDebit = "succeeded A 500, debit A 500, debit A 500, = reverse ready A 500, day 2, "
	const complete = "pending A 500, debit A 500, = complete ready A 500, day 2, "
	playAll(t, map[string]string{
		"a return settles a reversal":   reversal + "refund A 500, = reverse settled A 500",
		"the ledger confirms an ending": complete + "succeeded A 500, = complete done A 500",
		"no effect is overdue":          reversal + "day 6, = reverse ready A 500, day 7, = reverse ready A 500; action_overdue A",

		"the payment has succeeded": reversal + "succeeded A 500, = reverse held A 500 money_is_due; action_conflict A",
		"too late":                  reversal + "done A, succeeded A 500, = reverse done A 500 money_is_due paused; action_conflict A",
		"part has gone back":        reversal + "refund A 100, = reverse held A 500 overpays; action_conflict A; reverse held A 400 part_of_debit action_conflict earlier_reversal",
		"the return is undone":      reversal + "refund A 500, night, day 3, reinstated A 500, = reverse settled A 500 return_undone paused; action_conflict A",
		"the ledger says otherwise": complete + "failed A 500, = complete held A 500 ledger_status; action_conflict A; reverse held A 500 action_conflict undoes_complete",
		"the debit has gone back":   "set window=2, " + complete + "refund A 500, = complete held A 500 debit_gone; action_conflict A",
		"the amount has changed":    "pending A 500, night, day 2, pending A 400, = fail held A 400 action_conflict amount_changed; action_conflict A",
		"the payment has moved":     "pending A 500 id=p, night, day 2, failed B 500 id=p, = fail held A 500 payment_moved; action_conflict A",
		"the key has a payment":     "key K in_progress, night, day 2, succeeded A 5 key=K, debit A 5, = fail held K 0 key_has_payment; action_conflict K; complete ready A 5",

		"a reversal's payment has moved": reversal + "succeeded B 500 id=pA, = reverse held A 500 payment_moved; action_conflict A; missing_settlement B;" +
			"reverse held A 500 unknown_debit action_conflict earlier_reversal",
		"a refund is recorded on a payment that we complete": "set window=2, " + complete +
			"pending A 500 refunded=500, = complete held A 500 debit_gone; action_conflict A",
		"the payment that was to be kept is refunded": `pending A 5 order=o, debit A 5, succeeded B 5 order=o, debit B 5, night, approve A
			day 2, = reverse ready A 5
			day 3, refunded B 5 order=o, refund B 5
			= reverse held A 5 money_is_due; action_conflict A; complete held A 5 action_conflict earlier_reversal`,
		"refunds in parts are not our reversal": ofSecondDebit + `succeeded A 500 refunded=200, refund A 200, night
			day 3, succeeded A 500 refunded=500, = reverse held A 500 return_not_ours; action_conflict A; refund_not_settled A`,
		"nor is a refund of the other debit": `succeeded A 5, debit A 5 provider=ch1, debit A 5 provider=ch2, night
			day 2, succeeded A 5 refunded=5, refund - 5 parent=ch1, = reverse held A 5 return_not_ours; action_conflict A`,
		"nor a refund of the reference's next payment": `failed A 5, debit A 5 provider=ch1, night
			day 3, refunded A 5 id=p2, debit A 5 provider=ch2, refund - 5 parent=ch2, = reverse ready A 5`,

		"a line that one source shows pauses it": `set sources=bank+network window=1 reverse_after=0
			` + reversal + "refund A 500 source=bank, = reverse ready A 500 paused",

		"a full refund is not our reversal":                    ofSecondDebit + "refunded A 500, refund A 500, = reverse held A 500 return_not_ours; action_conflict A",
		"both may be paid":                                     ofSecondDebit + "done A, refund A 500, night, day 3, refunded A 500, refund A 500, = reverse settled A 500",
		"an unsent reversal is cancelled once nothing is owed": "set sends=yes, " + reversal + "refund A 500, =",
		"and held while something is": "set sends=yes, " + ofSecondDebit +
			"succeeded A 500 refunded=500, refund A 500, = reverse held A 500 return_not_ours; action_conflict A",

		"of two reversals, one stands when a debit is taken back": `failed A 500, debit A 500, debit A 500, = reverse ready A 500; reverse ready A 500
			clear upi/bank, debit A 500, = reverse ready A 500; reverse held A 500 overpays; action_conflict A`,
	})
}
