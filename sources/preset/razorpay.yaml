# The dashboard's settlement reconciliation export: rupees, with tax beside the fee.
# It has no payment_id, so a refund finds its payment by their order.
- required: [line_id, reference, type, amount, currency]
  columns:
    line_id: entity_id
    reference: order_receipt
    type: transaction_entity
    amount: amount
    currency: currency
    fee: [fee (exclusive tax), tax]
    net_in: credit
    net_out: debit
    occurred_at: entity_created_at
    provider_id: order_id
    payout_id: settlement_id
    payout_reference: settlement_utr
  date_format: DD/MM/YYYY
  timezone: Asia/Kolkata
  types: &types
    payment: debit
    refund: refund
    transfer: other
    adjustment: other

# The items of the settlement recon API, saved as a table: paise, with tax inside the fee.
- required: [line_id, reference, type, amount, currency, parent_id]
  columns:
    line_id: entity_id
    reference: order_receipt
    type: type
    amount: amount
    currency: currency
    fee: fee
    net_in: credit
    net_out: debit
    occurred_at: created_at
    provider_id: entity_id
    parent_id: payment_id
    payout_id: settlement_id
    payout_reference: settlement_utr
  amount_units: minor
  date_format: unix
  types: *types
