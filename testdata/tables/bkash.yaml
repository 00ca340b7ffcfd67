columns:
  line_id: Transaction ID
  reference: Invoice
  type: Transaction Type
  fee: Charges
  occurred_at: Date Time
constants: {currency: BDT}
types: {Payment: debit, Disbursement: payout}
statuses: {Completed: settled, Initiated: pending, Failed: declined}
date_format: DD-MM-YYYY
timezone: Asia/Dhaka
