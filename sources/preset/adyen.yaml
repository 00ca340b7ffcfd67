# Settlement details report.
- required: [reference, type, provider_id, money_in, money_out, currency, net_in, net_out, net_currency]
  columns:
    # A chargeback and its reversal can share both references.
    line_id: [Type, Psp Reference, Modification Reference]
    reference: Merchant Reference
    type: Type
    money_in: Gross Credit (GC)
    money_out: Gross Debit (GC)
    currency: Gross Currency
    net_in: Net Credit (NC)
    net_out: Net Debit (NC)
    net_currency: Net Currency
    fee: [Commission (NC), Markup (NC), Scheme Fees (NC), Interchange (NC)]
    fee_currency: Net Currency
    occurred_at: Creation Date
    zone: TimeZone
    provider_id: Psp Reference
    payout_id: Batch Number
    payout_reference: Modification Reference
    account: Merchant Account
  payout_reference_pattern: '^(TX\w+XT)\b'
  types:
    Settled: debit
    SettledBulk: debit
    SettledExternally: debit
    SettledExternallyWithInfo: debit
    SettledReversed: reversal
    Refunded: refund
    RefundedBulk: refund
    RefundedExternally: refund
    RefundedExternallyWithInfo: refund
    RefundedReversed: reinstated
    Chargeback: chargeback
    ChargebackExternally: chargeback
    ChargebackExternallyWithInfo: chargeback
    SecondChargeback: chargeback
    ChargebackReversed: reinstated
    Fee: fee
    PaymentCost: fee
    InvoiceDeduction: fee
    MiscCosts: fee
    SettleCost: fee
    AuthorisationSchemeFee: fee
    MerchantPayout: payout
    Balancetransfer: other
    DepositCorrection: other
    ReserveAdjustment: other
    ManualCorrected: other
    PaidOut: other
    PaidOutReversed: other
    MatchedStatement: other
    BankInstructionReturned: other
    InternalCompanyPayout: other
    EpaPaid: other
