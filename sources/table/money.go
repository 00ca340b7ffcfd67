package table

import (
	"errors"
	"fmt"

	"reconcile/reconcile"
)

// sums is an amount in one signed column, or in one for each direction.
type sums struct {
	signed, in, out *field
	outSign         int64 // how the out column has been signed so far
}

// moneyFields holds the fields that give a line's amounts and direction.
type moneyFields struct {
	gross, net                     sums
	currencyField, netCurrency     *field
	shopperAmount, shopperCurrency *field
	fee, feeDirection, feeCurrency *field
	direction                      *field
	hasNet, signed, inverted       bool
	signOfType                     [reconcile.Other + 1]int64 // how each type has been signed so far
}

func newMoneyFields(r *row) moneyFields {
	f := r.fields
	return moneyFields{
		gross:         sums{signed: f["amount"], in: f["money_in"], out: f["money_out"]},
		net:           sums{signed: f["net"], in: f["net_in"], out: f["net_out"]},
		currencyField: f["currency"], netCurrency: f["net_currency"],
		shopperAmount: f["shopper_amount"], shopperCurrency: f["shopper_currency"],
		fee: f["fee"], feeDirection: f["fee_direction"], feeCurrency: f["fee_currency"], direction: f["direction"],
		hasNet: f["net"].present() || f["net_in"].present() || f["net_out"].present(),
		signed: r.AmountSign != "" || !f["amount"].present(), inverted: r.AmountSign == "inverted",
	}
}

// fillMoney sets the line's amounts, its direction, and the type that follows from it.
func (l *lineFiller) fillMoney(line *reconcile.Line, meaning typeByDirection) {
	line.Net, line.Converted = reconcile.Money{}, reconcile.Money{}
	if l.hasNet && l.filled(&l.net) {
		line.Net.Currency = l.currencyOr(l.netCurrency)
		line.Net.Minor = l.sum(&l.net, line.Net.Currency)
	}
	amount, signed := line.Net, true // fees and payouts may have a net amount only
	if l.filled(&l.gross) {
		amount.Currency = l.currency(l.currencyField)
		amount.Minor, signed = l.sum(&l.gross, amount.Currency), l.signed
	} else if amount.Currency == 0 || meaning[reconcile.In].MovesShoppersMoney() {
		l.fail(l.gross.column(), errEmpty)
	}
	if l.err != nil {
		return
	}
	line.Direction = l.directionOf(amount.Minor, signed, meaning, line.Net.Minor)
	line.Type = meaning[line.Direction]
	if line.Type.MovesShoppersMoney() && line.Type.IsReturn() != (line.Direction == reconcile.Out) {
		l.fail(l.gross.column(), fmt.Errorf("this %s is money %s: if the file's signs are the other way round, set `amount_sign: inverted`; "+
			"if the direction tells the type, give both under `types`, as in debit/refund", line.Type, line.Direction))
	}
	l.totals.count(amount, line.Direction, line.Status == reconcile.LineSettled)
	feeCurrency := amount.Currency
	if l.shopperAmount.present() && line.Type.MovesShoppersMoney() && !isBlank(l.text(l.shopperAmount)) {
		if amount.Currency = l.currency(l.shopperCurrency); amount.Currency != feeCurrency {
			line.Converted = reconcile.Money{Minor: max(amount.Minor, -amount.Minor), Currency: feeCurrency}
		}
		amount.Minor, _ = l.amount(l.shopperAmount, amount.Currency)
	}
	line.Amount = reconcile.Money{Minor: max(amount.Minor, -amount.Minor), Currency: amount.Currency}
	if l.fee.present() {
		l.fillFee(line, feeCurrency)
	}
}

// column is the field to blame for a fault in the sum.
func (s *sums) column() *field {
	if s.signed.present() {
		return s.signed
	}
	return s.in
}

func (l *lineFiller) filled(s *sums) bool {
	return !isBlank(l.text(s.signed)) || !isBlank(l.text(s.in)) || !isBlank(l.text(s.out))
}

// currencyOr reads a field of currency, or the line's if that one is empty.
func (l *lineFiller) currencyOr(f *field) reconcile.Currency {
	if l.text(f) == "" {
		f = l.currencyField
	}
	return l.currency(f)
}

// sum returns an amount that is negative if it is written as money out.
func (l *lineFiller) sum(s *sums, currency reconcile.Currency) int64 {
	if minor, filled := l.amount(s.signed, currency); filled {
		if l.inverted {
			return -minor
		}
		return minor
	}
	in, _ := l.amount(s.in, currency)
	out, _ := l.amount(s.out, currency)
	switch {
	case in < 0:
		l.fail(s.in, errors.New("money in cannot be negative"))
	case in != 0 && out != 0:
		l.fail(s.out, errors.New("the row has both money in and money out"))
	case !sameSign(&s.outSign, out):
		l.fail(s.out, errors.New("money out is positive in some rows and negative in others"))
	}
	return in - max(out, -out)
}

// sameSign reports whether an amount has the sign of those before it.
func sameSign(earlier *int64, minor int64) bool {
	if *earlier == 0 {
		*earlier = minor
	}
	return minor == 0 || (minor < 0) == (*earlier < 0)
}

func (l *lineFiller) directionOf(minor int64, signed bool, meaning typeByDirection, net int64) reconcile.Direction {
	kind := meaning[reconcile.In]
	usuallyOut := kind == meaning[reconcile.Out] && (kind.IsReturn() || kind == reconcile.Fee)
	switch {
	case l.direction.present():
		direction := l.directions.read(l.row, l.direction)
		if minor < 0 && direction == reconcile.In || minor > 0 && direction == reconcile.Out && signed {
			l.fail(l.direction, fmt.Errorf("this is money %s, but the amount's sign says otherwise", direction))
		}
		return direction
	case usuallyOut && !signed:
		// Either sign can spell a refund, but where both occur one must mean its undoing.
		if !sameSign(&l.signOfType[kind], minor) {
			l.fail(l.gross.signed, fmt.Errorf("a %s is positive in some rows and negative in others: "+
				"set `amount_sign: signed`, and say under `types` what each means, as in reinstated/refund", kind))
		}
		return reconcile.Out
	case minor < 0, minor == 0 && usuallyOut, !signed && net < 0 && kind != reconcile.Debit && kind != reconcile.Reinstated:
		return reconcile.Out
	}
	return reconcile.In
}

// fillFee adds up the fee's columns. A fee in another currency shows only in the net.
func (l *lineFiller) fillFee(line *reconcile.Line, currency reconcile.Currency) {
	line.Fee = 0
	if l.feeCurrency.present() && l.text(l.feeCurrency) != "" {
		currency = l.currency(l.feeCurrency)
	}
	var fee int64
	if len(l.fee.columns) < 2 {
		fee, _ = l.amount(l.fee, currency)
	} else {
		for i, at := range l.fee.columns {
			part, _ := l.amount(&field{columns: l.fee.columns[i : i+1], only: at}, currency)
			fee += part
		}
	}
	if fee == 0 || currency != line.Amount.Currency {
		return
	}
	if l.FeeSign != "" || l.feeDirection.present() && l.directions.read(l.row, l.feeDirection) == reconcile.In {
		fee = -fee
	}
	line.Fee = fee
}
