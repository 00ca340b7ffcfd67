package table

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"reconcile/reconcile"
	"reconcile/reconcile/identifier"
)

// Layout is a provider's table: a mapping, under which a user's own may go.
type Layout struct {
	Mapping `yaml:",inline"`
	// Required lists the fields by which the layout is known. Other columns may be absent.
	Required []string `yaml:"required"`
	// Titles lists the first cells of rows that may open a table with no header.
	Titles []string `yaml:"titles"`
	// NewControl, if set, makes the Control for one file.
	NewControl func() Control `yaml:"-"`
}

// Control is the part of a provider's format that a mapping cannot express.
type Control interface {
	// Row sees each row below the header, and says whether it is a line.
	Row(cells []string) (isLine bool, err error)
	// Line sees each line before it is emitted, and may amend it.
	Line(line *reconcile.Line)
	// Finish describes the controls that held, or returns one that did not.
	Finish() (checks []string, err error)
}

// typeByDirection is what a word means for money in, and for money out.
type typeByDirection [2]reconcile.LineType

// lineWords is the part of a plan that only settlement files have.
type lineWords struct {
	types           vocabulary[typeByDirection]
	statuses        vocabulary[reconcile.LineStatus]
	directions      vocabulary[reconcile.Direction]
	payoutReference Pattern
}

// Lines returns a reader of settlement files, or an error that names a bad
// setting. With layouts, a file is read by the one that fits its header.
func Lines(mapping Mapping, options Options, layouts ...*Layout) (Reader[reconcile.Line], error) {
	if len(layouts) == 0 {
		layouts = []*Layout{nil}
	}
	var plans []*plan
	words := map[*plan]lineWords{}
	for _, layout := range layouts {
		p, err := newPlan(lineSchema, mapping, layout, options)
		if err != nil {
			return nil, err
		}
		if words[p], err = newLineWords(p); err != nil {
			return nil, err
		}
		plans = append(plans, p)
	}
	return func(rows Rows, emit func(*reconcile.Line) error) (proof reconcile.Proof, err error) {
		r, err := open(rows, plans...)
		if err != nil {
			return proof, err
		}
		if r.preset != nil && r.preset.NewControl != nil {
			r.control = r.preset.NewControl()
			for _, cells := range r.titles {
				if _, err := r.control.Row(cells); err != nil {
					return proof, &reconcile.InputError{Cause: err}
				}
			}
		}
		if err := each(r, newLineFiller(r, words[r.plan]).fill, emit); err != nil || r.control == nil {
			return reconcile.Proof{Checks: r.totals.checks()}, err
		}
		if proof.Checks, err = r.control.Finish(); err != nil {
			return proof, &reconcile.InputError{Cause: err}
		}
		return reconcile.Proof{Checks: append(proof.Checks, r.totals.checks()...)}, nil
	}, nil
}

func newLineWords(p *plan) (w lineWords, _ error) {
	types := map[string]typeByDirection{}
	for in := reconcile.Debit; in <= reconcile.Other; in++ {
		types[in.String()] = typeByDirection{in, in}
		for out := reconcile.Refund; out <= reconcile.Other; out++ {
			if !in.IsReturn() && out != reconcile.Reinstated {
				types[in.String()+"/"+out.String()] = typeByDirection{in, out}
			}
		}
	}
	statuses := wordsOf(reconcile.LineSettled, reconcile.LinePending, reconcile.LineDeclined)
	// As a direction, credit and debit are the bank's words, on the merchant's account.
	directions := map[string]string{"credit": "in", "cr": "in", "c": "in", "crdt": "in", "debit": "out", "dr": "out", "d": "out", "dbit": "out"}
	var err [5]error
	w.types, err[0] = newVocabulary("types", types, p.Types)
	w.statuses, err[1] = newVocabulary("statuses", statuses, merged(map[string]string{"": "settled"}, p.Statuses))
	w.directions, err[2] = newVocabulary("directions", wordsOf(reconcile.In, reconcile.Out), merged(directions, p.Directions))
	w.payoutReference, err[3] = CompilePattern(p.PayoutReferencePattern)
	if p.replaced("amount") && len(p.Columns["amount"]) > 0 {
		err[4] = errors.New("columns: give either amount, or money_in and money_out")
	}
	return w, cmp.Or(err[0], err[1], err[2], inSetting("payout_reference_pattern", err[3]), err[4])
}

// lineFiller makes lines of one file's rows.
type lineFiller struct {
	*row
	lineWords
	moneyFields
	id, referenceField, kind, status, occurredAt *field
	provider, parent, payout, payoutRef, account *field
}

func newLineFiller(r *row, words lineWords) *lineFiller {
	f := r.fields
	return &lineFiller{
		row: r, lineWords: words, moneyFields: newMoneyFields(r),
		id: f["line_id"], referenceField: f["reference"], kind: f["type"], status: f["status"], occurredAt: f["occurred_at"],
		provider: f["provider_id"], parent: f["parent_id"], payout: f["payout_id"], payoutRef: f["payout_reference"], account: f["account"],
	}
}

func (l *lineFiller) fill(line *reconcile.Line) {
	line.Row, line.ID = l.number, l.lineID()
	meaning := typeByDirection{reconcile.Debit, reconcile.Refund}
	if l.kind.present() {
		meaning = l.types.read(l.row, l.kind)
	}
	if l.status.present() {
		line.Status = l.statuses.read(l.row, l.status)
	}
	var fits bool
	line.Reference, fits = l.reference(l.referenceField, l.Reference)
	// A return that names only its parent has no text to fit.
	if !fits && (l.text(l.referenceField) != "" || l.text(l.parent)+l.text(l.provider) == "") {
		for direction, kind := range meaning {
			if kind.MovesShoppersMoney() {
				meaning[direction] = reconcile.Other
			}
		}
	}
	l.fillMoney(line, meaning)
	line.OccurredAt = l.instant(l.occurredAt)

	if l.provider.present() || l.parent.present() {
		l.fillProviderIDs(line)
	}
	if l.payout.present() {
		line.PayoutID = l.optionalID(l.payout)
	}
	if l.payoutRef.present() {
		line.PayoutReference, _ = l.reference(l.payoutRef, l.payoutReference)
	}
	if l.Account != "" && fold(l.text(l.account)) != fold(l.Account) {
		l.fail(l.account, fmt.Errorf("%s is not this source's `account`", reconcile.Quote(l.text(l.account))))
	}
	if l.control != nil && l.err == nil {
		l.control.Line(line)
	}
}

// fillProviderIDs takes a file with no column of parents to give a return its debit's id.
func (l *lineFiller) fillProviderIDs(line *reconcile.Line) {
	line.ProviderID, line.ParentID = l.optionalID(l.provider), ""
	if line.Type == reconcile.Debit {
		return
	}
	if l.parent.present() {
		line.ParentID = l.optionalID(l.parent)
	} else {
		line.ProviderID, line.ParentID = "", line.ProviderID
	}
}

// lineID joins the parts of an id. One with a part missing names nothing.
func (l *lineFiller) lineID() string {
	if len(l.id.columns) < 2 {
		return l.optionalID(l.id)
	}
	parts := make([]string, 0, 4)
	for _, at := range l.id.columns {
		part, err := identifier.Optional(l.cells[at])
		if err != nil {
			l.failAt(at, err)
		}
		if part == "" {
			return ""
		}
		parts = append(parts, part)
	}
	id, err := identifier.Clean(strings.Join(parts, ":"))
	if err != nil {
		l.fail(l.id, err)
	}
	return id
}
