# Organisation statement, Kenya. The type is told by how Details begins, since
# its end may be the payer's own text.
- required: [line_id, reference, type, status, money_in, money_out]
  columns:
    line_id: Receipt No.
    reference: A/C No.
    type: Details
    status: Transaction Status
    money_in: Paid In
    money_out: Withdrawn
    occurred_at: [Completion Time, Initiation Time]
    provider_id: Receipt No.
    parent_id: Linked Transaction ID
  constants: {currency: KES}
  decimal_mark: "."
  date_format: DD-MM-YYYY
  timezone: Africa/Nairobi
  statuses: {Completed: settled, Failed: declined, Cancelled: declined, Expired: declined}
  types:
    Pay Bill*: debit
    Pay Utility*: debit
    Merchant Payment*: debit
    Customer Merchant Payment*: debit
    Buy Goods*: debit
    Reversal*: other/reversal
    Pay Bill Reversal*: other/reversal
    Pay Utility Reversal*: other/reversal
    Merchant Payment Reversal*: other/reversal
    Buy Goods Reversal*: other/reversal
    Pay Bill Charge*: fee
    Pay Utility Charge*: fee
    Pay Merchant Charge*: fee
    Merchant Payment Charge*: fee
    Buy Goods Charge*: fee
    "*Charge": fee
    Organization Withdrawal*: payout
    Utility Account to*: other
    Merchant Account to*: other
