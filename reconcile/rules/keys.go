package rules

import (
	"cmp"
	"slices"

	"reconcile/reconcile"
)

// Key is what one rail knows of an idempotency key that has been seen in
// progress. All other keys are ignored.
type Key struct {
	reconcile.KeyID
	Rows []KeyRow // in the order of [Key.Sort]
	// Payments has, from each match key, the newest row of each payment that has or had the key.
	Payments []KeyPayment
}

// KeyRow is one row of the key table.
type KeyRow struct {
	reconcile.Origin
	Row        int
	InProgress bool
	CreatedAt  reconcile.Instant
}

// KeyPayment is a payment's row, and where it is gathered.
type KeyPayment struct {
	MatchKey reconcile.MatchKey
	reconcile.PaymentRow
}

// Sort puts the rows in the order of their exports. The last one stands.
func (k *Key) Sort(files reconcile.Files) {
	slices.SortStableFunc(k.Rows, func(a, b KeyRow) int { return files.Compare(a.File, b.File) })
}

// InProgress reports whether the key's newest row says so.
func (k *Key) InProgress() bool { return k.Rows[len(k.Rows)-1].InProgress }

// Standing returns the row that first said what the newest says.
func (k *Key) Standing() KeyRow {
	at := len(k.Rows) - 1
	for at > 0 && k.Rows[at-1].SaysSameAs(k.Rows[at]) {
		at--
	}
	return k.Rows[at]
}

// SaysSameAs reports whether two rows differ only in where they were read.
func (r KeyRow) SaysSameAs(other KeyRow) bool {
	return r.InProgress == other.InProgress && r.CreatedAt == other.CreatedAt
}

// KeyTextOf returns the text of a payment's key. One that names none has the key
// that is its reference.
func KeyTextOf(p *reconcile.Payment, gatheredUnder reconcile.MatchKey) string {
	return cmp.Or(p.IdemKey, string(gatheredUnder))
}

// HasKey reports whether a payment has a key. One that names no client may have any client's.
func HasKey(p *reconcile.Payment, gatheredUnder reconcile.MatchKey, key reconcile.KeyID) bool {
	return KeyTextOf(p, gatheredUnder) == key.IdemKey && (p.ClientID == "" || p.ClientID == key.ClientID)
}

// RailKeys is one rail's keys. Each rail reads the ledger for itself.
type RailKeys struct {
	Rail *Rail
	Keys []*Key
}

// Keys is the ledger's keys, with what all the rails know of their payments.
type Keys struct {
	Rail   *Rail // the one whose reading of the keys counts
	byID   map[reconcile.KeyID]*ledgerKey
	byText map[string][]*ledgerKey
	// onRails is what the rails' files show under the text of each key that has no payment.
	onRails map[reconcile.MatchKey]railEvidence
}

type ledgerKey struct {
	reconcile.KeyID
	row   KeyRow
	owner *placedRow // the payment that has it, or nil
	// unseenByARail is set if a rail read the ledger before the key appeared, and so may yet have its payment.
	unseenByARail bool
}

type railEvidence struct {
	opened     reconcile.Date
	mayBeMoney bool
}

// NewKeys joins the rails' keys. The first rail has the newest reading.
func NewKeys(rails []RailKeys) *Keys {
	keys := &Keys{Rail: rails[0].Rail, byID: map[reconcile.KeyID]*ledgerKey{}, byText: map[string][]*ledgerKey{},
		onRails: map[reconcile.MatchKey]railEvidence{}}
	known := make([]map[reconcile.KeyID]*Key, len(rails))
	for i, rail := range rails {
		known[i] = make(map[reconcile.KeyID]*Key, len(rail.Keys))
		for _, key := range rail.Keys {
			known[i][key.KeyID] = key
		}
	}
	for _, key := range rails[0].Keys {
		joined := &ledgerKey{KeyID: key.KeyID, row: key.Standing()}
		var rows []placedRow
		for i, rail := range rails {
			theirs := known[i][key.KeyID]
			if theirs == nil {
				joined.unseenByARail = joined.unseenByARail || rail.Rail.History.Start <= joined.row.Date
				continue
			}
			for at := range theirs.Payments {
				p := &theirs.Payments[at]
				rows = append(rows, placedRow{rail.Rail, p.MatchKey, &p.PaymentRow})
			}
		}
		joined.owner = ownerOf(key.KeyID, keys.Rail.DateOf(joined.row.CreatedAt), rows)
		keys.byID[key.KeyID] = joined
		keys.byText[key.IdemKey] = append(keys.byText[key.IdemKey], joined)
	}
	for _, shared := range keys.byText {
		slices.SortFunc(shared, func(a, b *ledgerKey) int { return cmp.Compare(a.ClientID, b.ClientID) })
	}
	return keys
}

// ownerOf picks the payment that has a key: one that succeeded, else one that is
// pending, else one that failed; and of equals the later.
func ownerOf(key reconcile.KeyID, created reconcile.Date, rows []placedRow) (owner *placedRow) {
	rank := func(p *placedRow) int {
		return slices.Index([]reconcile.PaymentStatus{reconcile.Failed, reconcile.Pending, reconcile.Succeeded}, p.Status)
	}
	standing, _ := splitMoved(slices.DeleteFunc(rows, func(p placedRow) bool { return p.Gone }))
	for i := range standing {
		p := &standing[i]
		if !HasKey(&p.Payment, p.matchKey, key) || hadEndedBefore(created, p.Status, p.Date) {
			continue
		}
		if owner == nil || cmp.Or(cmp.Compare(rank(p), rank(owner)), cmp.Compare(p.CreatedAt, owner.CreatedAt), cmp.Compare(p.ID, owner.ID)) > 0 {
			owner = p
		}
	}
	return owner
}

// hadEndedBefore reports whether a payment was over before the date on which a key
// was created. It then had an earlier use of the key, which has been purged.
func hadEndedBefore(keyCreated reconcile.Date, status reconcile.PaymentStatus, rowDate reconcile.Date) bool {
	return status != reconcile.Pending && rowDate < keyCreated
}

// WithoutPayment lists the texts of the keys in progress that no payment has.
func (k *Keys) WithoutPayment() (texts []reconcile.MatchKey) {
	for text, keys := range k.byText {
		if slices.ContainsFunc(keys, func(key *ledgerKey) bool { return key.row.InProgress && key.owner == nil }) {
			texts = append(texts, reconcile.MatchKey(text))
		}
	}
	return texts
}

// CaseKey is an idempotency key that is, or lately was, in progress.
type CaseKey struct {
	reconcile.KeyID
	KeyRow
	// Payment is the case's payment that has the key. It is nil for a key that
	// only shares the reference's text.
	Payment *reconcile.PaymentRow
	// Elsewhere is the status of a payment under another reference that has the key.
	Elsewhere reconcile.PaymentStatus

	owner         reconcile.PaymentStatus
	unseenByARail bool
}

// attachKeys adds the keys of the case's payments, and those that are its reference.
func (c *Case) attachKeys() {
	c.Keys = c.Keys[:0]
	if c.LedgerKeys == nil {
		return
	}
	attached := map[*ledgerKey]bool{}
	for _, payments := range [...][]StandingPayment{c.Earlier.Payments, c.Payments} {
		for _, p := range payments {
			for _, key := range c.LedgerKeys.of(&p.Payment, c.MatchKey) {
				if key.owner != nil && key.owner.matchKey == c.MatchKey && p.Is(key.owner.ClientID, key.owner.ID) {
					attached[key] = true
					c.attachKey(key, p.PaymentRow)
				}
			}
		}
	}
	for _, key := range c.LedgerKeys.byText[string(c.MatchKey)] {
		if !attached[key] {
			c.attachKey(key, nil)
		}
	}
	if c.Rail.Name == reconcile.NoRail {
		c.Opened = max(c.Opened, c.LedgerKeys.onRails[c.MatchKey].opened)
	}
}

func (k *Keys) of(p *reconcile.Payment, gatheredUnder reconcile.MatchKey) []*ledgerKey {
	text := KeyTextOf(p, gatheredUnder)
	if p.ClientID == "" {
		return k.byText[text]
	}
	if key := k.byID[reconcile.KeyID{ClientID: p.ClientID, IdemKey: text}]; key != nil {
		return []*ledgerKey{key}
	}
	return nil
}

func (c *Case) attachKey(key *ledgerKey, payment *reconcile.PaymentRow) {
	attached := CaseKey{KeyID: key.KeyID, KeyRow: key.row, Payment: payment, unseenByARail: key.unseenByARail}
	if key.owner != nil {
		attached.owner = key.owner.Status
	}
	if payment == nil {
		attached.Elsewhere = attached.owner
	}
	if attached.InProgress && attached.Elsewhere == 0 {
		c.First, c.Opened = min(c.First, attached.Date), max(c.Opened, attached.Date)
	}
	c.Keys = append(c.Keys, attached)
}

// isOrphan reports whether the key is the reference, is in progress, and has no payment.
func (k *CaseKey) isOrphan() bool { return k.InProgress && k.Payment == nil && k.Elsewhere == 0 }

func (c *Case) orphanKeys() (orphans []reconcile.KeyID) {
	for i := range c.Keys {
		if c.Keys[i].isOrphan() {
			orphans = append(orphans, c.Keys[i].KeyID)
		}
	}
	return orphans
}

// noteRail keeps what a rail shows under the text of a key that has no payment.
func (k *Keys) noteRail(c *Case) {
	if len(c.orphanKeys()) == 0 {
		return
	}
	seen := k.onRails[c.MatchKey]
	k.onRails[c.MatchKey] = railEvidence{max(seen.opened, c.Opened), seen.mayBeMoney || c.mayLeaveUsMoney()}
}

// keyMayBeOnARail keeps the window of a key with no payment open while a rail
// shows money under its text, or has yet to hear of it.
func (c *Case) keyMayBeOnARail() bool {
	if c.Rail.Name != reconcile.NoRail || c.LedgerKeys == nil {
		return false
	}
	unseen := slices.ContainsFunc(c.Keys, func(key CaseKey) bool { return key.isOrphan() && key.unseenByARail })
	return unseen || c.LedgerKeys.onRails[c.MatchKey].mayBeMoney
}

// keyInProgress returns the key that an instruction ends, if the ledger has it in progress.
func (c *Case) keyInProgress(i *reconcile.Instruction) *CaseKey {
	for at := range c.Keys {
		if key := &c.Keys[at]; key.InProgress && key.belongsTo(i) {
			return key
		}
	}
	return nil
}

func (k *CaseKey) belongsTo(i *reconcile.Instruction) bool {
	if i.PaymentID == "" {
		return k.KeyID == i.Key()
	}
	return k.Payment != nil && i.IsFor(&k.Payment.Payment)
}

// keyHasPaymentNow reports whether a payment that has not failed has turned up
// for a key that had none. Once our action has taken effect, the key may be used again.
func (c *Case) keyHasPaymentNow(a *reconcile.Action) bool {
	return a.PaymentID == "" && !a.Confirmed && slices.ContainsFunc(c.Keys, func(key CaseKey) bool {
		return key.KeyID == a.Key() && hasNotFailed(key.Elsewhere)
	})
}

// paymentsNameNoKeys reports whether the export that would have had a key's payment
// names no key at all. If there has been none since, the last one before is asked.
func (k *Keys) paymentsNameNoKeys(created reconcile.Date) bool {
	files := k.Rail.History.Files
	var export *reconcile.File
	for _, file := range slices.Concat(files.Taken(reconcile.PaymentsSource), files.Taken(reconcile.DatabaseSource)) {
		if file.Payments > 0 && (export == nil || export.Date < created) {
			export = file
		}
	}
	return export != nil && export.PaymentsWithKey == 0
}
