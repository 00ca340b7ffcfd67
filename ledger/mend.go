package ledger

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"reconcile/ledger/idempotency"
	"reconcile/reconcile"
)

// ErrConflict says that the ledger is no longer as an action expects. Nothing was changed.
var ErrConflict = errors.New("the ledger has changed since the action was decided")

func conflict(format string, arguments ...any) error {
	return fmt.Errorf("%w: %s", ErrConflict, fmt.Sprintf(format, arguments...))
}

// Mend tells the ledger what became of a payment: it ends the payment and its key in
// one transaction, if precheck accepts their rows as that transaction sees them. It does
// nothing for a reversal that ends neither, or if the ledger already agrees, so it may
// be repeated after a crash.
func (d *Database) Mend(ctx context.Context, action *reconcile.Action, precheck func(reconcile.LedgerRows) error) error {
	m := mending{instruction: action.Instruction, outcome: action.NewStatus()}
	named := action.PaymentID != "" || action.IdemKey != "" && action.Kind != reconcile.Complete
	if !d.settings.Mend.Enabled {
		return errors.New("mending is off: set ledger.mend.enabled to let the job write to the ledger")
	}
	if !named && action.Kind != reconcile.Reverse {
		return fmt.Errorf("action %s: there is no payment to %s", action.ID, action.Kind)
	}
	if !named || m.outcome == 0 {
		return nil
	}
	return d.write(ctx, func(s *session) error {
		m.session = s
		rows, err := s.rows(ctx, []*reconcile.Action{action})
		if err != nil {
			return err
		}
		if err := precheck(rows[0]); err != nil {
			return fmt.Errorf("%w: %w", ErrConflict, err)
		}
		if action.PaymentID == "" {
			return m.keyAlone(ctx)
		}
		return m.paymentAndKey(ctx)
	})
}

// mending is one try at one instruction.
type mending struct {
	*session
	instruction reconcile.Instruction
	outcome     reconcile.PaymentStatus
}

// found is a row with the ledger's own word for its status.
type found[Row reconcile.Payment | reconcile.Key] struct {
	row  Row
	word string
}

func find[Row reconcile.Payment | reconcile.Key](ctx context.Context, s *session, v *view,
	fields []field, values []string, decode func(*row, *Row) error,
) (rows []found[Row], err error) {
	err = s.lookUp(ctx, v, fields, [][]string{values}, func(r *row) error {
		rows = append(rows, found[Row]{word: r.raw(statusField)})
		return decode(r, &rows[len(rows)-1].row)
	})
	return rows, err
}

// only returns nil if there is no row.
func only[Row reconcile.Payment | reconcile.Key](v *view, name string, rows []found[Row]) (*found[Row], error) {
	if len(rows) > 1 {
		return nil, fmt.Errorf("%s returns %d rows for %s, so none was changed", v.setting, len(rows), reconcile.Quote(name))
	}
	if len(rows) == 0 {
		return nil, nil
	}
	return &rows[0], nil
}

func (m *mending) payment(ctx context.Context) (*found[reconcile.Payment], error) {
	rows, err := find(ctx, m.session, m.payments, []field{paymentIDField}, []string{m.instruction.PaymentID}, (*row).payment)
	if err != nil {
		return nil, err
	}
	anotherClients := func(p found[reconcile.Payment]) bool { return !m.instruction.IsFor(&p.row) }
	return only(m.payments, m.instruction.PaymentID, slices.DeleteFunc(rows, anotherClients))
}

func (m *mending) key(ctx context.Context, id reconcile.KeyID) (*found[reconcile.Key], error) {
	if m.keys == nil || id.IdemKey == "" {
		return nil, nil
	}
	rows, err := find(ctx, m.session, m.keys, m.keys.keyFields(), m.keys.keyTuple(id), (*row).key)
	if err != nil {
		return nil, err
	}
	return only(m.keys, strings.Join(m.keys.keyTuple(id), "/"), rows)
}

// paymentsOf leaves out payments of an earlier, purged use of the key, which
// are older than it by about the retention at least.
func (m *mending) paymentsOf(ctx context.Context, key reconcile.Key) ([]found[reconcile.Payment], error) {
	earliest := key.CreatedAt - reconcile.Instant((MinRetention - time.Hour).Seconds())
	rows, err := find(ctx, m.session, m.payments, m.payments.keyFields(), m.payments.keyTuple(key.KeyID), (*row).payment)
	return slices.DeleteFunc(rows, func(p found[reconcile.Payment]) bool { return p.row.CreatedAt < earliest }), err
}

func (m *mending) keyAlone(ctx context.Context) error {
	id := m.instruction.Key()
	key, err := m.key(ctx, id)
	if err != nil {
		return err
	}
	if key == nil {
		return conflict("key %s is gone", reconcile.Quote(id.IdemKey))
	}
	if !key.row.InProgress {
		return nil
	}
	return m.endKey(ctx, key, reconcile.Payment{ClientID: id.ClientID, IdemKey: id.IdemKey})
}

func (m *mending) paymentAndKey(ctx context.Context) error {
	payment, err := m.payment(ctx)
	if err != nil {
		return err
	}
	if payment == nil {
		return conflict("payment %s is gone", reconcile.Quote(m.instruction.PaymentID))
	}
	p := payment.row
	if p.Status != m.outcome {
		if err := m.endPayment(ctx, payment); err != nil {
			return err
		}
	}
	key, err := m.key(ctx, reconcile.KeyID{ClientID: p.ClientID, IdemKey: p.IdemKey})
	if err != nil || key == nil || !key.row.InProgress {
		return err
	}
	payments, err := m.paymentsOf(ctx, key.row)
	if err != nil {
		return err
	}
	// A shopper who is told "failed" pays again, so no other payment may stand on the key.
	isThis := func(other found[reconcile.Payment]) bool { return other.row.ID == p.ID }
	stands := func(other found[reconcile.Payment]) bool { return other.row.Status != reconcile.Failed }
	if slices.ContainsFunc(payments, isThis) && (m.outcome == reconcile.Succeeded || !slices.ContainsFunc(payments, stands)) {
		return m.endKey(ctx, key, p)
	}
	if expected := m.instruction.ExpectedStatus; expected == m.outcome.String() || expected == reconcile.KeyInProgress {
		return conflict("key %s now belongs to another payment", reconcile.Quote(p.IdemKey)) // the action was only for the key
	}
	return nil
}

func (m *mending) endPayment(ctx context.Context, payment *found[reconcile.Payment]) error {
	arguments := mendArguments(m.instruction, m.outcome, payment.row, payment.word, m.paymentWords.theirs[m.outcome.String()][0])
	return m.update(ctx, m.paymentStatement(), arguments, func() (bool, error) {
		after, err := m.payment(ctx)
		return after != nil && after.row.Status == m.outcome, err
	})
}

func (m *mending) endKey(ctx context.Context, key *found[reconcile.Key], p reconcile.Payment) error {
	arguments := mendArguments(m.instruction, m.outcome, p, key.word, m.keyWords.theirs[completed][0])
	arguments["client_id"] = key.row.ClientID // an empty one is a name too
	return m.update(ctx, m.keyStatement(), arguments, func() (bool, error) {
		after, err := m.key(ctx, key.row.KeyID)
		return after == nil || !after.row.InProgress, err // some services free a failed key by deleting it
	})
}

// statement is SQL that writes, and the setting to blame for it.
type statement struct{ setting, sql string }

func (d *Database) paymentStatement() statement {
	return statement{"ledger.mend.payment_sql", cmp.Or(d.settings.Mend.PaymentSQL, standardMendPaymentSQL)}
}

func (d *Database) keyStatement() statement {
	return statement{"ledger.mend.key_sql", cmp.Or(d.settings.Mend.KeySQL, standardMendKeySQL)}
}

// update runs a statement and reads the row back, since SQL that changes the
// wrong rows must not be committed.
func (m *mending) update(ctx context.Context, st statement, arguments pgx.NamedArgs, tookEffect func() (bool, error)) error {
	tag, err := m.tx.Exec(ctx, st.sql, arguments)
	if err != nil {
		return blame(st.setting, err)
	}
	switch changed := tag.RowsAffected(); {
	case changed == 0:
		return conflict("%s matched no row", st.setting)
	case changed > 1:
		return fmt.Errorf("%s would change %d rows instead of one, so it was undone", st.setting, changed)
	}
	done, err := tookEffect()
	if err == nil && !done {
		return fmt.Errorf("%s did not give the row its new status, so it was undone", st.setting)
	}
	return err
}

// mendArguments are the @parameters of both statements. What is unknown is NULL.
func mendArguments(instruction reconcile.Instruction, outcome reconcile.PaymentStatus, p reconcile.Payment, oldWord, newWord string) pgx.NamedArgs {
	result := idempotency.Result{
		Status: idempotency.Status(outcome.String()), PaymentID: p.ID, Reference: p.Reference,
		Amount: p.Amount.Number(), Currency: p.Amount.Currency.String(),
	}
	switch {
	case instruction.Kind == reconcile.Reverse:
		result.Reason = idempotency.ReasonReversed
	case outcome == reconcile.Failed:
		result.Reason = idempotency.ReasonNotCharged
	}
	var minor string
	if p.Amount.Currency != 0 {
		minor = strconv.FormatInt(p.Amount.Minor, 10)
	}
	arguments := pgx.NamedArgs{}
	for name, value := range map[string]string{
		"action_id": instruction.ID, "payment_id": p.ID, "reference": p.Reference, "client_id": p.ClientID, "idem_key": p.IdemKey,
		"amount": result.Amount, "amount_minor": minor, "currency": result.Currency,
		"old_status": oldWord, "status": newWord, "outcome": outcome.String(), "response": result.JSON(),
	} {
		arguments[name] = value
		if value == "" {
			arguments[name] = (*string)(nil)
		}
	}
	return arguments
}

// nullArguments has every parameter that a statement may name.
func nullArguments() pgx.NamedArgs {
	arguments := mendArguments(reconcile.Instruction{}, 0, reconcile.Payment{}, "", "")
	for name := range arguments {
		arguments[name] = (*string)(nil)
	}
	return arguments
}

// checkParameters refuses a mistyped @parameter, for which pgx would pass NULL.
func checkParameters(setting, sql string) error {
	known := nullArguments()
	_, used, err := known.RewriteQuery(context.Background(), nil, sql, nil)
	if err != nil || slices.Contains(used, nil) {
		return fmt.Errorf("%s has an unknown parameter: use @%s", setting, strings.Join(slices.Sorted(maps.Keys(known)), ", @"))
	}
	return nil
}
