package table

import (
	"slices"
	"strings"
	"unicode"

	"github.com/agnivade/levenshtein"
)

// schema lists the fields of one kind of table.
type schema struct {
	name     string
	required []string
	optional []string // found by their own names, like the required ones
	mapped   []string // read only if a mapping names them, since a bare name could mean something else
}

func (s *schema) fields() []string { return slices.Concat(s.required, s.optional, s.mapped) }

var (
	lineSchema = &schema{
		name:     "settlement files",
		required: []string{"reference", "amount", "currency"},
		optional: []string{"line_id", "type", "status", "direction", "fee", "occurred_at", "payout_id", "payout_reference"},
		mapped: []string{
			"money_in", "money_out", "time", "zone", "provider_id", "parent_id", "account", "fee_direction", "fee_currency",
			"net", "net_in", "net_out", "net_currency", "shopper_amount", "shopper_currency",
		},
	}
	paymentSchema = &schema{
		name:     "payments",
		required: []string{"payment_id", "reference", "amount", "currency", "status", "created_at"},
		optional: []string{"client_id", "idem_key", "order_id", "rail", "refunded_amount"},
		mapped:   []string{"time", "zone"},
	}
	keySchema = &schema{
		name:     "keys",
		required: []string{"client_id", "idem_key", "status", "created_at"},
		mapped:   []string{"time", "zone"},
	}
)

// otherNames lists, folded and likeliest first, what tables call our fields.
// No column is read by such a name: it only prompts a question or a suggestion.
var otherNames = map[string]string{
	"reference": "merchantreference merchantref endtoendid paymentreference ref referenceno referencenumber refno " +
		"orderreference merchantinvoicenumber invoiceid invoicenumber invoiceno orderid rrn utr referenz description narration",
	"amount":      "grossamount gross transactionamount txnamount amt betrag montant importe value",
	"money_in":    "credit creditamount paidin moneyin deposit deposits haben",
	"money_out":   "debit debitamount withdrawn paidout moneyout withdrawal withdrawals soll",
	"currency":    "currencycode ccy curr cur währung devise moneda",
	"line_id":     "transactionid txnid trxid entryid receiptno id",
	"occurred_at": "datetime timestamp transactiondate txndate bookingdate completiontime createdat created date datum valuedate",
	"fee":         "fees feeamount commission charges mdr",
	"payout_id":   "settlementid batchid batchnumber",

	"type": "transactiontype txntype trxtype txtype trantype transtype linetype entrytype eventtype recordtype operation kind typ",
	"status": "transactionstatus txnstatus trxstatus txstatus paymentstatus settlementstatus linestatus statuscode " +
		"responsecode result state stauts",
	"direction":       "drcr crdr dc cd debitcredit creditdebit debitorcredit cdtdbtind creditdebitindicator sollhaben",
	"refunded_amount": "refunded refundamount amountrefunded refundedamt refundamt refunds refund refundedtotal totalrefunded",
	"idem_key":        "idempotencykey",
}

// weighty fields are optional, but a row means something else without them.
var weighty = []string{"type", "status", "direction", "refunded_amount", "idem_key"}

// resembles reports whether a folded column name is likely to stand for the field.
func resembles(name, field string) bool {
	own := fold(field)
	return name == own+"s" || slices.Contains(strings.Fields(otherNames[field]), name) ||
		len(name) < 2*len(own) && levenshtein.ComputeDistance(name, own) <= len(own)/6
}

// fold drops what differs between spellings of a name: case, spaces and joiners.
func fold(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || strings.ContainsRune("_-./*\ufeff\u200b", r) {
			return -1
		}
		return unicode.ToLower(r)
	}, name)
}

var amountFields = []string{"amount", "money_in", "money_out", "refunded_amount", "fee", "net", "net_in", "net_out", "shopper_amount"}
