-- One day of one rail that settles the same day, as a SQL script would do it.
-- It reads the same four files, keeps each reference's record for later nights,
-- and writes the same actions. It hashes no file, knows no windows, brake or
-- audit trail, and parses only the columns that it needs.

-- Every report has its own ORDER BY.
SET preserve_insertion_order = false;

CREATE TEMP MACRO read_file(path, kinds) AS TABLE
    FROM read_csv(path, header = true, auto_detect = false, quote = '"', escape = '"', columns = kinds);

CREATE TEMP VIEW ledger AS FROM read_file('exports/payments-{date}.csv', {
    payment_id: 'VARCHAR', client_id: 'BIGINT', idem_key: 'VARCHAR', reference: 'VARCHAR', order_id: 'VARCHAR', rail: 'VARCHAR',
    amount: 'DECIMAL(15,2)', refunded_amount: 'DECIMAL(15,2)', currency: 'VARCHAR', status: 'VARCHAR', created_at: 'TIMESTAMPTZ'});

CREATE TEMP TABLE busy_keys AS
SELECT client_id, idem_key FROM read_file('exports/keys-{date}.csv', {
    client_id: 'BIGINT', idem_key: 'VARCHAR', request_hash: 'VARCHAR', status: 'VARCHAR', response: 'VARCHAR', created_at: 'TIMESTAMPTZ'})
WHERE status = 'in_progress';

-- A line counts once, however often its file repeats it.
CREATE TEMP VIEW network_lines AS
SELECT DISTINCT reference, line_id, type, amount, currency FROM read_file('inbox/upi-network-{date}.csv', {
    line_id: 'VARCHAR', reference: 'VARCHAR', type: 'VARCHAR', status: 'VARCHAR', amount: 'DECIMAL(15,2)', fee: 'DECIMAL(15,2)',
    currency: 'VARCHAR', occurred_at: 'TIMESTAMPTZ'})
WHERE status = 'settled';

CREATE TEMP VIEW bank_lines AS
SELECT DISTINCT reference, line_id, type, amount, currency FROM read_file('inbox/upi-bank-{date}.csv', {
    line_id: 'VARCHAR', reference: 'VARCHAR', type: 'VARCHAR', amount: 'DECIMAL(15,2)', currency: 'VARCHAR', occurred_at: 'TIMESTAMPTZ'});

CREATE TEMP MACRO totals(lines) AS TABLE
    SELECT reference, max(line_id) AS last_line, first(currency) AS their_currency,
        sum(if(type = 'debit', amount, 0))::DECIMAL(15,2) AS money_in,
        sum(if(type = 'debit', 0, amount))::DECIMAL(15,2) AS money_out
    FROM query_table(lines) GROUP BY reference;

CREATE TABLE records AS
SELECT reference, payment_id, client_id, idem_key, order_id, amount, refunded_amount, currency, status, created_at,
    network.last_line AS network_line, bank.last_line AS bank_line, bank.their_currency,
    ifnull(bank.money_in, 0) AS money_in, ifnull(bank.money_in - bank.money_out, 0) AS net,
    network.money_in IS DISTINCT FROM bank.money_in OR network.money_out IS DISTINCT FROM bank.money_out AS disputed
FROM totals('network_lines') AS network
FULL JOIN totals('bank_lines') AS bank USING (reference)
FULL JOIN ledger USING (reference);

CREATE TEMP TABLE mismatches AS
WITH lone_keys AS MATERIALIZED (
    SELECT idem_key AS reference FROM busy_keys ANTI JOIN records USING (client_id, idem_key)
), repeated_orders AS (
    SELECT client_id, order_id, amount, min(created_at) AS first_paid
    FROM records WHERE status = 'succeeded' GROUP BY ALL HAVING count(*) > 1
), judged AS (
    SELECT reference, ifnull(amount, net) AS amount, CASE
        WHEN disputed THEN 'sources_disagree'
        WHEN payment_id IS NULL THEN if(reference IN (FROM lone_keys), 'orphan_key_debited', 'unknown_debit')
        WHEN their_currency <> currency THEN 'currency_mismatch'
        WHEN money_in NOT IN (0, amount, 2 * amount) THEN 'amount_mismatch'
        WHEN status = 'pending' THEN if(net > 0, 'uncertain_debited', 'uncertain_not_debited')
        WHEN status = 'failed' THEN if(net > 0, 'failed_but_debited', NULL)
        WHEN money_in = 0 THEN 'missing_settlement'
        WHEN created_at > first_paid THEN 'duplicate_payment'
        WHEN net > amount - refunded_amount THEN 'duplicate_debit'
        WHEN net < amount - refunded_amount THEN 'unexpected_return'
    END AS finding
    FROM records LEFT JOIN repeated_orders USING (client_id, order_id, amount)
)
FROM judged WHERE finding IS NOT NULL
UNION ALL
SELECT reference, NULL, 'stuck_key' FROM lone_keys ANTI JOIN (FROM records WHERE payment_id IS NULL) USING (reference);

CREATE TABLE actions AS
FROM mismatches JOIN (VALUES
    ('uncertain_debited', 'complete', 'ready'), ('uncertain_not_debited', 'fail', 'ready'), ('stuck_key', 'fail', 'ready'),
    ('failed_but_debited', 'reverse', 'ready'), ('duplicate_debit', 'reverse', 'ready'), ('orphan_key_debited', 'reverse', 'ready'),
    ('duplicate_payment', 'reverse', 'held'), ('unknown_debit', 'reverse', 'held')
) AS remedies (finding, kind, state) USING (finding);

COPY (FROM mismatches ORDER BY reference) TO 'duckdb-mismatches.csv';
COPY (FROM actions ORDER BY reference) TO 'duckdb-actions.csv';
