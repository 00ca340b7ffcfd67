# Settlement report (STL). Amounts are hundredths, even of yen.
- required: [line_id, reference, type, direction, amount, currency]
  columns:
    line_id: Transaction ID
    reference: Invoice ID
    type: Transaction Event Code
    direction: Transaction Debit or Credit
    amount: Gross Transaction Amount
    currency: Gross Transaction Currency
    fee: Fee Amount
    fee_direction: Fee Debit or Credit
    fee_currency: Fee Currency
    occurred_at: [Transaction Completion Date, Transaction Initiation Date]
    provider_id: Transaction ID
    parent_id: PayPal Reference ID
    payout_reference: Bank Reference ID
  amount_units: hundredths
  types:
    T00*: debit/other # going out, it is a payment that the merchant made
    T1107: other/refund # coming in, these undo such a payment
    T1106: other/reversal
    T1201: chargeback
    T1202: reinstated
    T01*: fee
    T1108: fee
    T1109: fee
    T04*: payout
    T02*: other # currency conversions, which repeat the sale's Invoice ID
    T03*: other # funding
    T05*: other # the account's own cards, bonuses, incentives, bills and dividends
    T06*: other
    T07*: other
    T08*: other
    T09*: other
    T10*: other
    T14*: other
    T1105: other # holds and their release
    T1110: other
    T1111: other
    T15*: other
    T21*: other
