# A shop that takes cards, UPI and M-Pesa. All of its data is made up.
# Paths are relative to this file.

timezone: Asia/Kolkata # where a business date begins and ends
store: reconcile.db    # what runs remember; or postgres://...
reports: reports       # a folder for each date

# Our side: the rows created or changed each day. To read them live, write
# `database: postgres://...` in place of both.
ledger:
  payments: exports/payments-{date}.csv
  keys: exports/keys-{date}.csv

# Their side: one rail for each way that money moves.
rails:
  card:
    settles_within_days: 2 # silence means "not debited" only after this long
    sources:
      stripe:
        format: stripe # the itemized balance report
        files: inbox/stripe-{date}.csv
        columns: {reference: "payment_metadata[order_id]"}

  upi:
    settles_within_days: 1
    approve_above: {INR: 50000} # a larger action waits for two people
    refund_deadline_days: 5     # a failed payment must be returned by then,
    daily_penalty: {INR: 100}   # or this is owed for each further day
    # Two witnesses of the same money. They must agree, and are never added up.
    sources:
      network: {format: npci-upi, files: "inbox/npci-{date}.csv"}
      bank: {format: mt940, files: "inbox/bank-{date}.mt940"}

  mpesa:
    settles_within_days: 1
    sources:
      paybill: {format: mpesa, files: "inbox/mpesa-{date}.csv"}
