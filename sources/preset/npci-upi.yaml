# UPI raw data: an HT row, TX rows, an FT row, and no column names.
- required: [line_id, reference, status, amount, occurred_at, time]
  header: false
  titles: [HT, FT]
  columns:
    line_id: 3 # UPI transaction id
    reference: 4 # RRN
    status: 5
    occurred_at: 6
    time: 7
    amount: 8
  constants: {currency: INR, type: debit}
  amount_units: minor
  date_format: MMDDYY
  timezone: Asia/Kolkata
  statuses:
    "00": settled
    "0": settled
    RB: pending # deemed approved: nobody knows yet whether the payee was credited
    "01": pending
    "96": pending # listed both as deemed and as failed
    Z6: declined
    Z7: declined
    Z8: declined
    Z9: declined
    ZA: declined
    ZM: declined
    U69: declined
