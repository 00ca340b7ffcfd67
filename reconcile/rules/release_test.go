package rules_test

import "testing"

func TestHolds(t *testing.T) {
	playAll(t, map[string]string{
		"unknown_debit":      "debit A 500, = reverse held A 500 unknown_debit",
		"wrong_amount":       "failed A 500, debit A 400, = reverse held A 400 wrong_amount",
		"part_of_debit":      "failed A 500, debit A 500, reversal A 100, = reverse held A 400 part_of_debit",
		"several_currencies": "failed A 500, debit A 500, refund A 5 currency=USD, = reverse held A 500 several_currencies; unexpected_return A",
		"order_paid":         "succeeded A 5 order=o, pending B 5 order=o, debit B 5, = missing_settlement A; complete held B 5 order_paid",
		"recorded_refund":    "succeeded A 500 refunded=100, debit A 500, debit A 500, refund A 100, = reverse held A 500 recorded_refund",
		"chargeback":         "pending A 500, debit A 500, chargeback A 500, = fail held A 500 chargeback",
		"earlier_return":     "succeeded A 5, debit A 5, day 9, pending A 5 id=p2, debit A 5, refund A 5, = fail held A 5 earlier_return",
		"earlier_line":       "succeeded A 5, debit A 5 id=1, day 9, pending A 5 id=p2, debit A 5 id=1, = fail held A 5 earlier_line",
		"early_debit":        "debit A 5, day 3, failed A 5, = reverse held A 5 early_debit",
		"no_line_ids":        "succeeded A 5, debit A 5 id=-, debit A 5 id=-, = reverse held A 5 no_line_ids",
		"repeated_row":       "failed A 5, debit A 5 id=-, day 2, debit A 5 id=-, = reverse held A 5 repeated_row",
		"unmatched_line":     "pending A 5, debit - 5, = fail held A 5 unmatched_line; unreferenced_line",
		"other_rail":         "set rails=upi+card, pending A 5, debit A 7 rail=card, = fail held A 5 other_rail; reverse held A 7 unknown_debit",
		"no_reference":       "pending - 5, = fail held 5 no_reference",
		"shared_reference":   "failed A 5 order=o1, succeeded A 5 id=p2 order=o2, debit A 5, debit A 5, = reverse held A 5 shared_reference",
		"shared_key":         "key K in_progress, key K in_progress client=2, debit K 5, = reverse held K 5 shared_key",
		"keys_not_named":     "succeeded A 5 key=-, debit A 5, key K in_progress, = fail held K 0 keys_not_named",
		"approve_above":      "set approve_above=500, pending A 500, pending B 501, = fail ready A 500; fail held B 501 approve_above",
		"hold_all":           "set hold_all=yes, pending A 5, debit A 5, = complete held A 5 hold_all",
		"rejected_before": `failed A 5, debit A 5, night, reject A
			day 2, failed A 5 id=p2 created=1 hour=13, = reverse rejected A 5; reverse held A 5 rejected_before`,
		"released_before": `set sends=yes, failed A 5, debit A 5, night
			day 2, refund A 5, =, clear upi/bank, = reverse held A 5 released_before`,

		"keys count once the payments name them again": `succeeded A 5 key=-, debit A 5
			day 2, succeeded B 5, debit B 5, key K in_progress, = fail ready K 0`,
		"and no longer once they stop": `succeeded A 5, debit A 5
			day 2, succeeded B 5 key=-, debit B 5, key K in_progress, = fail held K 0 keys_not_named`,
	})
}

func TestTheBrake(t *testing.T) {
	playAll(t, map[string]string{
		"a hundred mismatches pass": "pending P 5 times=100, = fail ready P* 5",
		"one more trips it":         "pending P 5 times=101, = fail held P* 5 brake",
		"keys with no payment heed any rail's": `set rails=upi+card
			pending P 5 times=101 rail=card, key K in_progress, = fail held P* 5 brake; fail held K 0 brake`,
	})
}
