package ledger

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgtype"
)

// field is a column that a query may return.
type field int

const (
	paymentIDField field = iota
	referenceField
	clientIDField
	idemKeyField
	orderIDField
	railField
	amountField
	refundedField
	currencyField
	statusField
	createdAtField
	changedAtField
	changedXIDField // only ever compared, so it is last and is not fetched
	fieldCount
)

var fieldNames = [fieldCount]string{
	"payment_id", "reference", "client_id", "idem_key", "order_id", "rail",
	"amount", "refunded_amount", "currency", "status", "created_at", "changed_at", "changed_xid",
}

func (f field) String() string { return fieldNames[f] }

// view is one SELECT, the user's or ours, and the types of what it returns.
type view struct {
	setting string // what to blame
	from    string
	words   vocabulary
	types   [fieldCount]uint32 // zero for a column that is absent
}

func (v *view) has(f field) bool { return v.types[f] != 0 }

func (v *view) is(f field, types ...uint32) bool { return slices.Contains(types, v.types[f]) }

// keyFields are the columns that name a key. A ledger with one client has one.
func (v *view) keyFields() []field {
	if v.has(clientIDField) {
		return []field{clientIDField, idemKeyField}
	}
	return []field{idemKeyField}
}

// describe finds out what the queries return, and refuses what could be misread.
func (s *session) describe(ctx context.Context) (err error) {
	s.payments, err = s.newView(ctx, "payments", s.settings.PaymentsSQL, standardPaymentsSQL, s.paymentWords,
		[]field{paymentIDField, referenceField, amountField, currencyField, statusField, createdAtField},
		[]field{clientIDField, idemKeyField, orderIDField, railField, refundedField, changedAtField, changedXIDField})
	if err != nil {
		return err
	}
	if !s.settings.NoKeys {
		s.keys, err = s.newView(ctx, "keys", s.settings.KeysSQL, standardKeysSQL, s.keyWords,
			[]field{idemKeyField, statusField, createdAtField}, []field{clientIDField})
		if err != nil {
			return err
		}
	}
	switch p := s.payments; {
	case !p.has(changedAtField) && !p.has(changedXIDField):
		return errors.New("ledger.payments_sql needs a way to find changed rows: " +
			"add `updated_at AS changed_at`, or `xmin AS changed_xid`, which every table has")
	case s.keys != nil && (!p.has(idemKeyField) || p.has(clientIDField) != s.keys.has(clientIDField)):
		return errors.New("ledger.payments_sql must return idem_key, and client_id just as the keys do, " +
			"or every key would seem to have no payment; if there are no keys, set ledger.no_keys")
	}
	return nil
}

func (s *session) newView(ctx context.Context, name, own, standard string, words vocabulary, required, optional []field) (*view, error) {
	v := &view{
		setting: "ledger." + name + "_sql", words: words,
		from: "(\n" + bare(cmp.Or(own, standard)) + "\n) AS ledger", // a line of their SQL may end in a comment
	}
	if own == "" {
		v.setting = "ledger.database (" + name + ")"
	}
	result := s.tx.Conn().PgConn().ExecParams(ctx, "SELECT * FROM "+v.from+" LIMIT 0", nil, nil, nil, nil)
	columns := slices.Clone(result.FieldDescriptions())
	if _, err := result.Close(); err != nil {
		return nil, blame(v.setting, err)
	}
	known := slices.Concat(required, optional)
	for _, column := range columns {
		f := field(slices.Index(fieldNames[:], column.Name))
		if !slices.Contains(known, f) { // a mistyped alias would lose the column
			return nil, fmt.Errorf("%s returns %q, which is not one of %s: rename it with AS, or leave it out",
				v.setting, column.Name, joinFields(known))
		}
		if v.has(f) {
			return nil, fmt.Errorf("%s returns %s twice", v.setting, f)
		}
		v.types[f] = column.DataTypeOID
		if fault := s.typeFault(v, f); fault != "" {
			return nil, fmt.Errorf("%s: %s %s", v.setting, f, fault)
		}
	}
	for _, f := range required {
		if !v.has(f) {
			return nil, fmt.Errorf("%s returns no %s: name a column so with AS", v.setting, f)
		}
	}
	return v, nil
}

// typeFault says what is wrong with a column's type, if anything.
func (d *Database) typeFault(v *view, f field) string {
	switch f {
	case amountField, refundedField:
		if v.is(f, pgtype.Int2OID, pgtype.Int4OID, pgtype.Int8OID) {
			if d.settings.PaymentsSQL != "" && d.settings.AmountUnits == "" && f == amountField {
				return "is an integer: set ledger.amount_units to minor if it counts cents or the like, else to major"
			}
		} else if !v.is(f, pgtype.NumericOID, pgtype.TextOID, pgtype.VarcharOID, pgtype.BPCharOID) {
			return "is not an exact number: cast it to numeric"
		}
	case createdAtField, changedAtField:
		if !v.is(f, pgtype.TimestamptzOID, pgtype.TimestampOID) {
			return "is not a timestamp: cast it, or use to_timestamp"
		}
		if v.is(f, pgtype.TimestampOID) && d.timestampsZone == nil {
			return fmt.Sprintf("has no time zone: set ledger.timezone to the one it is written in, such as UTC or %s", d.businessZone)
		}
	case changedXIDField:
		if !v.is(f, pgtype.XIDOID, pgtype.XID8OID) {
			return "must be the table's xmin, or an xid8 column set from pg_current_xact_id()"
		}
	}
	return ""
}

// bare returns a statement without the semicolon that people end it with.
func bare(sql string) string { return strings.TrimRight(sql, ";"+padding) }

func joinFields(fields []field) string {
	names := make([]string, len(fields))
	for i, f := range fields {
		names[i] = f.String()
	}
	return strings.Join(names, ", ")
}
