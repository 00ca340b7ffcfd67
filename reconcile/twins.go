package reconcile

import (
	"cmp"
	"slices"
	"strings"

	"reconcile/internal/records"
)

// Twin is the payment that is kept of several that repeat each other.
type Twin struct{ Rail, Reference, PaymentID string }

// twinship is what a subject's payments are to those of other subjects.
type twinship struct {
	repeatOf *Twin
	moved    []string    // payments whose newest row is under another subject
	group    *orderGroup // nil if the pairing came to nothing
}

func (t *twinship) stamp() string {
	if t.repeatOf == nil {
		return strings.Join(t.moved, subjectMark)
	}
	return strings.Join(append([]string{t.repeatOf.PaymentID}, t.moved...), subjectMark)
}

// orderGroup is the payments for one order. They go to history together.
type orderGroup struct {
	members    []*orderPayment
	unfinished bool
}

type orderPayment struct {
	Twin
	hash            uint64
	rail            *railState
	origin          Origin
	row             int
	created         Instant
	status          PaymentStatus
	refunded, debit bool
	short           bool // some witness shows less than its amount
	moved           bool
}

type orderKey struct {
	client, name string
	kind         byte
	amount       Money
}

// findTwins compares the payments that links have paired, on all rails.
func (b *casebook) findTwins() error {
	b.twins = map[uint64]*twinship{}
	groups, pending := map[orderKey]*orderGroup{}, map[string][]*orderPayment{}
	var subjects []string
	var c subjectCase
	for _, rail := range b.rails {
		if len(rail.Paired) == 0 {
			continue
		}
		err := b.each(rail, asideKind, func(record records.Record) error {
			if !rail.Paired[record.Hash] {
				return nil
			}
			if err := b.gather(&c, rail, record); err != nil {
				return err
			}
			subject, e := strings.Clone(record.Key), &c.evidence
			for _, p := range e.Payments {
				kind, name := orderOf(&p.Payment)
				key := orderKey{strings.Clone(p.ClientID), strings.Clone(name), kind, p.Amount}
				sum := e.clearest().sum(p.Amount.Currency)
				member := &orderPayment{Twin: Twin{rail.Name, subject, strings.Clone(p.ID)}, hash: record.Hash, rail: rail,
					origin: p.Origin, row: p.Row, created: p.CreatedAt, status: p.Status, refunded: p.Refunded >= p.Amount.Minor,
					debit: e.agreed() && e.PendingLine == nil && sum.Debited-max(sum.Returned, p.Refunded) >= p.Amount.Minor}
				member.short = slices.ContainsFunc(e.Witnesses, func(w Witness) bool {
					return w.sum(p.Amount.Currency).Debited-w.sum(p.Amount.Currency).Returned < p.Amount.Minor
				})
				if groups[key] == nil {
					groups[key] = &orderGroup{}
				}
				groups[key].members = append(groups[key].members, member)
				if p.Status == Pending {
					subjects, pending[subject] = append(subjects, subject), append(pending[subject], member)
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	actions, err := b.tx.ActionsOn(subjects)
	for _, a := range actions {
		for _, member := range pending[a.Subject] {
			if a.Kind == Complete && a.State == Ready && !a.ByHand && member.short {
				continue // this run will hold it again
			}
			if a.State.Released() && a.ends() && a.Rail == member.Rail && a.PaymentID == member.PaymentID {
				member.status = a.Kind.target()
			}
		}
	}
	for _, group := range groups {
		if len(group.members) > 1 {
			b.markMoved(group)
			b.markRepeats(group)
		}
	}
	return err
}

func (b *casebook) twinshipOf(member *orderPayment, group *orderGroup) *twinship {
	if b.twins[member.hash] == nil {
		b.twins[member.hash] = &twinship{group: group}
	}
	return b.twins[member.hash]
}

// markMoved lets only the newest row of a payment stand. The old subject's
// record does not show that, so the group stays in view while lines may come.
func (b *casebook) markMoved(group *orderGroup) {
	slices.SortFunc(group.members, func(x, y *orderPayment) int {
		files := cmp.Compare(x.rail.files.pathOf(x.origin.File), y.rail.files.pathOf(y.origin.File))
		if x.rail == y.rail {
			files = x.rail.files.compare(x.origin.File, y.origin.File)
		}
		return cmp.Or(cmp.Compare(x.PaymentID, y.PaymentID), cmp.Compare(x.origin.Date, y.origin.Date), files, cmp.Compare(x.row, y.row))
	})
	for i, member := range group.members {
		twins := b.twinshipOf(member, group)
		if i+1 < len(group.members) && group.members[i+1].PaymentID == member.PaymentID {
			member.moved, twins.moved = true, append(twins.moved, member.PaymentID)
			slices.Sort(twins.moved)
			group.unfinished = group.unfinished || b.asOf-group.members[i+1].origin.Date <= endedKeyDays
		}
	}
}

// markRepeats keeps the earliest payment that succeeded and was not refunded,
// else the earliest pending one that was debited. Those near it repeat it.
func (b *casebook) markRepeats(group *orderGroup) {
	rank := func(p *orderPayment) int {
		switch {
		case p.status == Succeeded && !p.refunded:
			return 0
		case p.status == Pending && p.debit:
			return 1
		}
		return 2
	}
	slices.SortFunc(group.members, func(x, y *orderPayment) int {
		return cmp.Or(cmp.Compare(rank(x), rank(y)), cmp.Compare(x.created, y.created), cmp.Compare(x.PaymentID, y.PaymentID))
	})
	var kept []*orderPayment
	for _, member := range group.members {
		if member.moved || member.status == Failed {
			continue
		}
		at := slices.IndexFunc(kept, func(k *orderPayment) bool {
			apart := abs(int64(k.rail.dateOf(k.created) - k.rail.dateOf(member.created)))
			return k.hash != member.hash && Date(apart) <= max(k.rail.repeatReach(), member.rail.repeatReach())
		})
		if at >= 0 {
			b.twins[member.hash].repeatOf = &kept[at].Twin
		} else if rank(member) < 2 {
			kept = append(kept, member)
		}
	}
}
