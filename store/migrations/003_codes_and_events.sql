ALTER TABLE books RENAME TO rails;
ALTER TABLE memories RENAME TO rail_states;
ALTER TABLE run_ids RENAME TO ids;

ALTER TABLE files ADD COLUMN payments {{int}} DEFAULT 0;
ALTER TABLE files ADD COLUMN payments_with_key {{int}} DEFAULT 0;

CREATE INDEX mismatches_of_several_actions ON mismatches (status, id) WHERE action_ids LIKE '% %';

-- What moved an action, who did it, under which date's run, and the codes of why.
ALTER TABLE action_changes ADD COLUMN event {{text}} DEFAULT '';
ALTER TABLE action_changes ADD COLUMN actor {{text}} DEFAULT '';
ALTER TABLE action_changes ADD COLUMN run {{text}} DEFAULT '';
ALTER TABLE action_changes ADD COLUMN causes {{text}} DEFAULT '';

ALTER TABLE actions RENAME COLUMN note TO answer;
ALTER TABLE actions ADD COLUMN provider_id {{text}} DEFAULT '';
ALTER TABLE actions ADD COLUMN opened_on {{text}} DEFAULT '';
ALTER TABLE actions ADD COLUMN causes {{text}} DEFAULT '';
ALTER TABLE actions ADD COLUMN causes_about {{text}} DEFAULT '';
ALTER TABLE actions ADD COLUMN was_in_doubt {{int}} DEFAULT 0;
ALTER TABLE actions ADD COLUMN done_after_rejection {{int}} DEFAULT 0;
ALTER TABLE actions ADD COLUMN reviewed {{text}} DEFAULT '{}';

-- Format 2 had a sentence where there is now a code.
UPDATE actions SET
    causes = CASE
        WHEN answer = 'the ledger knows nothing of this debit' THEN 'unknown_debit'
        WHEN answer = 'it repeats another payment' THEN 'duplicate_payment'
        WHEN answer = 'the money is not what the payment asked for' THEN 'wrong_amount'
        WHEN answer = 'the reversal is not of whole debits' THEN 'part_of_debit'
        WHEN answer = 'the reference has money in several currencies' THEN 'several_currencies'
        WHEN answer = 'the ledger records a refund' THEN 'recorded_refund'
        WHEN answer = 'the reference has a chargeback' THEN 'chargeback'
        WHEN answer = 'a return may belong to an earlier payment with this reference' THEN 'earlier_return'
        WHEN answer = 'lines with no ids may not be separate debits' THEN 'no_line_ids'
        WHEN answer = 'a line with no id was taken for a repeat' THEN 'repeated_row'
        WHEN answer = 'a debit is dated before the payment was created' THEN 'early_debit'
        WHEN answer = 'a line was taken for a repeat from an earlier payment with this reference' THEN 'earlier_line'
        WHEN answer LIKE '% has the same amount, and may belong to this payment' THEN 'unmatched_line'
        WHEN answer LIKE 'the rail % shows a debit with this reference' THEN 'other_rail'
        WHEN answer = 'the payment has no reference, so no file could show it' THEN 'no_reference'
        WHEN answer = 'a person linked lines with this reference to another payment' THEN 'linked_away'
        WHEN answer = 'several clients have this key' THEN 'shared_key'
        WHEN answer LIKE 'no payment in the ledger names its key%' THEN 'keys_not_named'
        WHEN answer = 'the reference has an action_conflict' THEN 'action_conflict'
        WHEN answer = 'an earlier reversal may have been carried out' THEN 'earlier_reversal'
        WHEN answer = 'a person rejected another reversal of this debit' THEN 'rejected_before'
        WHEN answer = 'it was released once before' THEN 'released_before'
        WHEN answer = 'it undoes an earlier complete' THEN 'undoes_complete'
        WHEN answer LIKE 'the brake tripped%' THEN 'brake'
        WHEN answer = 'it is above approve_above' THEN 'approve_above'
        WHEN answer = 'hold_all is set' THEN 'hold_all'
        WHEN answer LIKE 'ordered by hand%' THEN 'by_hand'
        WHEN answer = 'it returns more than is still held' THEN 'overpays'
        WHEN answer = 'the ledger now says that we should keep this money' THEN 'money_is_due'
        WHEN answer = 'its return has been undone' THEN 'return_undone'
        WHEN answer = 'the debit has been returned, or is no longer shown' THEN 'debit_gone'
        WHEN answer = 'its key now has a payment that has not failed' THEN 'key_has_payment'
        WHEN answer = 'the payment no longer has this reference' THEN 'payment_moved'
        WHEN answer IN ('the ledger now says succeeded', 'the ledger now says failed') THEN 'ledger_status'
        WHEN answer = 'the payment''s amount has changed' THEN 'amount_changed'
        ELSE ''
    END
WHERE state IN ('held', 'settled');

UPDATE actions SET
    causes_about = CASE causes
        WHEN 'unmatched_line' THEN replace(answer, ' has the same amount, and may belong to this payment', '')
        WHEN 'other_rail' THEN replace(substr(answer, length('the rail ') + 1), ' shows a debit with this reference', '')
        WHEN 'ledger_status' THEN replace(answer, 'the ledger now says ', '')
        ELSE ''
    END,
    answer = ''
WHERE causes <> '';

UPDATE actions SET was_in_doubt = 1 WHERE id IN (SELECT action_id FROM action_changes WHERE state = 'unconfirmed');

-- Until a run has looked at an action again, the ledger must be as the action expects.
UPDATE actions SET
    reviewed = '{"status":' || CASE expected_status WHEN 'succeeded' THEN '1' WHEN 'failed' THEN '2' ELSE '3' END
        || ',"refunded":' || CAST(recorded_before AS text) || '}'
WHERE payment_id <> '' AND confirmed = 0;

-- The next run looks at these again, and marks their records as ones that have a past.
INSERT INTO touched (rail, subject) SELECT DISTINCT rail, subject FROM actions WHERE was_released = 1 OR state = 'rejected';
