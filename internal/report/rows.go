package report

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"reconcile/reconcile"
	"reconcile/store"
)

// ActionRow is a row of actions.csv, and of `actions list`.
type ActionRow struct {
	ActionID       string `csv:"action_id" json:"action_id"`
	Kind           string `csv:"kind" json:"kind"`
	State          string `csv:"state" json:"state"`
	Rail           string `csv:"rail" json:"rail"`
	Reference      string `csv:"reference" json:"reference"`
	PaymentID      string `csv:"payment_id" json:"payment_id"`
	ClientID       string `csv:"client_id" json:"client_id"`
	IdemKey        string `csv:"idem_key" json:"idem_key"`
	LineID         string `csv:"line_id" json:"line_id"`
	Amount         string `csv:"amount" json:"amount"`
	Currency       string `csv:"currency" json:"currency"`
	ExpectedStatus string `csv:"expected_status" json:"expected_status"`
	NewStatus      string `csv:"new_status" json:"new_status"`
	Finding        string `csv:"finding" json:"finding"`
	ProposedOn     string `csv:"proposed_on" json:"proposed_on"`
	ReleasedOn     string `csv:"released_on" json:"released_on"`
	DueDate        string `csv:"due_date" json:"due_date"`
	Penalty        string `csv:"penalty" json:"penalty"`
	Paused         string `csv:"paused" json:"paused"`
	Note           string `csv:"note" json:"note"`
}

// MismatchRow is a row of mismatches.csv, and of `mismatches list`.
type MismatchRow struct {
	MismatchID    string `csv:"mismatch_id" json:"mismatch_id"`
	Finding       string `csv:"finding" json:"finding"`
	Status        string `csv:"status" json:"status"`
	Rail          string `csv:"rail" json:"rail"`
	Reference     string `csv:"reference" json:"reference"`
	PaymentID     string `csv:"payment_id" json:"payment_id"`
	OurStatus     string `csv:"our_status" json:"our_status"`
	OurAmount     string `csv:"our_amount" json:"our_amount"`
	TheirAmount   string `csv:"their_amount" json:"their_amount"`
	AtStake       string `csv:"at_stake" json:"at_stake"`
	Currency      string `csv:"currency" json:"currency"`
	TheirCurrency string `csv:"their_currency" json:"their_currency"`
	FirstSeen     string `csv:"first_seen" json:"first_seen"`
	AgeDays       string `csv:"age_days" json:"age_days"`
	ActionID      string `csv:"action_id" json:"action_id"`
	ActionState   string `csv:"action_state" json:"action_state"`
	DueDate       string `csv:"due_date" json:"due_date"`
	Penalty       string `csv:"penalty" json:"penalty"`
	Detail        string `csv:"detail" json:"detail"`
}

// Rows makes rows as of a date.
type Rows struct {
	Settings *reconcile.Settings
	AsOf     reconcile.Date
	stopped  []string // rails
}

// CurrentRows makes rows as of the latest date, marking the actions of stopped rails as paused.
func CurrentRows(tx *store.Tx, settings *reconcile.Settings) (Rows, error) {
	rows := Rows{Settings: settings}
	books, err := tx.Rails()
	for _, book := range books {
		if rows.AsOf = max(rows.AsOf, book.Date); book.Stopped {
			rows.stopped = append(rows.stopped, book.Rail)
		}
	}
	return rows, err
}

func (r Rows) exposure(rail string, a *reconcile.Action) (reconcile.Date, reconcile.Money) {
	if rail := r.Settings.Rail(rail); rail != nil {
		return rail.Deadline.Exposure(a, r.AsOf)
	}
	return 0, reconcile.Money{}
}

// Action returns an action's row.
func (r Rows) Action(a *reconcile.Action) ActionRow {
	due, penalty := r.exposure(a.Rail, a)
	row := ActionRow{ActionID: a.ID, Kind: string(a.Kind), State: string(a.State), Rail: a.Rail, Reference: a.Reference,
		PaymentID: a.PaymentID, ClientID: a.ClientID, IdemKey: a.IdemKey, LineID: a.LineID,
		Amount: a.Amount.Number(), Currency: a.Amount.Currency.String(), ExpectedStatus: a.ExpectedStatus, NewStatus: a.NewStatus().String(),
		Finding: string(a.Finding), ProposedOn: a.ProposedOn.String(), ReleasedOn: a.ReleasedOn.String(),
		DueDate: due.String(), Penalty: penalty.Number(), Note: a.Note()}
	if a.SignedBy != "" && a.State.Proposed() {
		row.Note = strings.TrimPrefix(row.Note+"; signed by "+a.SignedBy, "; ")
	}
	if a.Paused && a.State != reconcile.Done && a.State != reconcile.Settled || a.State == reconcile.Ready && slices.Contains(r.stopped, a.Rail) {
		row.Paused, row.Note = "yes", strings.TrimPrefix(row.Note+"; paused until the evidence is whole", "; ")
	}
	return row
}

// Mismatch returns a mismatch's row. Several actions share a cell, separated by spaces.
func (r Rows) Mismatch(m *reconcile.Mismatch, actions []*reconcile.Action) MismatchRow {
	row := MismatchRow{MismatchID: m.ID, Finding: string(m.Finding), Status: string(m.Status), Rail: m.Rail, Reference: m.Reference,
		PaymentID: m.PaymentID, OurStatus: m.OurStatus, OurAmount: m.Ours.Number(), TheirAmount: m.Theirs.Number(),
		FirstSeen: m.FirstSeen.String(), AgeDays: strconv.Itoa(int(r.AsOf - m.FirstSeen)), Detail: m.Detail}
	currency := cmp.Or(m.Ours.Currency, m.AtStake.Currency, m.Theirs.Currency)
	row.Currency, row.TheirCurrency = currency.String(), m.Theirs.Currency.String()
	if m.AtStake.Currency == currency {
		row.AtStake = m.AtStake.Number()
	}
	var hold string
	var ids, states []string
	for _, a := range actions {
		ids, states = append(ids, a.ID), append(states, string(a.State))
		if due, penalty := r.exposure(m.Rail, a); due != 0 { // a penalty is for the payment, not for each debit
			row.DueDate, row.Penalty = due.String(), penalty.Number()
		}
		if a.State == reconcile.Held && !m.Finding.AboutAction() {
			hold = " Held: " + a.Note() + "."
		}
	}
	row.ActionID, row.ActionState = strings.Join(ids, " "), strings.Join(states, " ")
	if row.Detail += hold; m.Suggestion != "" {
		row.Detail += " " + m.Suggestion
	}
	return row
}
