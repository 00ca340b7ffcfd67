# Itemized payout reconciliation and balance change reports. The user picks the
# columns, and our reference is in whichever metadata column they filled.
- required: [line_id, type, amount, currency]
  columns:
    line_id: balance_transaction_id
    type: reporting_category
    amount: gross
    currency: currency
    shopper_amount: customer_facing_amount
    shopper_currency: customer_facing_currency
    fee: fee
    net: net
    occurred_at: [created_utc, created]
    provider_id: [payment_intent_id, charge_id]
    payout_id: automatic_payout_id
    payout_reference: [trace_id, payout_reference_token]
  amount_sign: signed
  decimal_mark: "."
  timezone: UTC
  types:
    charge: debit
    refund: refund
    charge_failure: reversal
    partial_capture_reversal: reversal
    dispute: chargeback
    dispute_reversal: reinstated
    refund_failure: reinstated
    fee: fee
    stripe_fee: fee
    tax: fee
    network_cost: fee
    payout: payout
    payout_reversal: other
    payout_minimum_balance*: other
    risk_reserved_funds: other
    adjustment: other
    other_adjustment: other
    topup*: other
    transfer*: other
    platform_earning*: other
    connect_*: other
    issuing_*: other
    advance*: other
    anticipation_repayment: other
    climate_*: other
    contribution: other
