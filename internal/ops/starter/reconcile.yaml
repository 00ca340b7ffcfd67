# Settings for reconcile. Paths are relative to this file, and ${NAME} comes from
# the environment. After each change, run `reconcile check`.

# Where a business date begins and ends, as in Asia/Kolkata or Europe/Berlin.
timezone: {timezone}

# What runs remember: a SQLite file, or postgres://user:${PASSWORD}@host/database.
store: reconcile.db

# Each date's reports go in a folder under this one.
reports: reports

# Your own record of payments.
ledger:
  # The rows created or changed on each date, with the columns
  # payment_id, reference, amount, currency, status, created_at.
  payments: exports/payments-{date}.csv
  ## Idempotency keys, with the columns client_id, idem_key, status, created_at.
  # keys: exports/keys-{date}.csv
  ## Or, in place of both files, read the ledger live from PostgreSQL.
  # database: ${LEDGER_URL}

# One rail for each way that money moves. The store knows rails and sources by
# name, so choose their names before the first run.
rails:
  main:
    # CHANGE THIS to the most delivery days that a payment can take to show in the
    # files. With too few, payments that are only slow are failed.
    settles_within_days: 3
    # Every action waits for `reconcile actions approve`. Remove this after a trial week.
    hold_all: true
    ## Larger actions need two people.
    # approve_above: {EUR: 1000.00}

    # The banks, networks and providers that report on the rail.
    sources:
      bank:
        # csv has the columns reference, amount, currency and, at best, line_id.
        # The formats: {formats}.
        # See how a file is read with `reconcile inspect FILE --source main/bank`.
        format: csv
        files: inbox/bank-{date}*.csv
        ## When a file is expected. While one is missing, the rail decides nothing.
        # days: mon-fri
        # holidays: [2030-12-25]
        # late_by_days: 1

## For `reconcile schedule`: when the day's files are in, and how often to try again.
# schedule:
#   cron: "0 6 * * *"
#   retry_every: 15m

## How you hear of a run.
# monitoring:
#   log: json
#   webhook: ${SLACK_WEBHOOK_URL}
#   listen: 127.0.0.1:9747
#   textfile: /var/lib/prometheus/node-exporter/reconcile.prom
