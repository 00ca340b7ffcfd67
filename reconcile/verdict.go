package reconcile

// Case is all that [Decide] may know of one subject on one rail.
type Case struct {
	*Evidence
	Rail *Rail
	AsOf Date

	WindowClosed bool
	Start        Date // the first reconciled date; nothing is known before it
	StartsAt     Instant
	KeepDays     int
	InFlightFrom Instant // what was created since is not yet in doubt

	Keys       []CaseKey // the keys of its payments, and those that are its reference
	RepeatOf   *Twin     // the payment that is kept in place of this one
	LinkedAway bool      // a person gave some of its lines to another reference
	Actions    []*Action // what was decided before, in id order
}

// CaseKey is an idempotency key that is, or lately was, in progress.
type CaseKey struct {
	Key
	Origin
	// PaymentID is the case's payment that has the key. It is empty for a key
	// that only shares the reference's text.
	PaymentID string
	// Elsewhere is the status of a payment under another reference that has the key.
	Elsewhere PaymentStatus
}

// Verdict is what the rules make of a case.
type Verdict struct {
	Found   []Found
	Reviews []Review // of the actions that were released
	Waiting Wait
	// Unsettled is set when the evidence does not add up to one story. Released
	// actions pause, and if it is also Waiting, what is open stays as it is.
	Unsettled bool
}

// Wait is why a case cannot be finished yet.
type Wait string

// The reasons to wait.
const (
	WaitInFlight   Wait = "in flight"
	WaitPending    Wait = "line pending"
	WaitWitnesses  Wait = "sources differ"
	WaitSettlement Wait = "not yet settled"
	WaitRefund     Wait = "refund not yet settled"
)

// Found is one finding, with the actions that it calls for.
type Found struct {
	Finding   Finding
	AtStake   Money
	Proposals []Proposal
	About     []*Action // for a finding about actions
}

// Proposal is an action that the facts call for.
type Proposal struct {
	Order
	Debit string
	Hold  string // why a person must see it first
}

func (v *Verdict) findAbout(finding Finding, action *Action) {
	found := v.found(finding, action.Amount)
	found.About = append(found.About, action)
}

// found records a finding once, however many actions it has.
func (v *Verdict) found(finding Finding, atStake Money) *Found {
	for i := range v.Found {
		if found := &v.Found[i]; found.Finding == finding {
			if found.AtStake.Currency == atStake.Currency {
				found.AtStake.Minor += atStake.Minor
			}
			return found
		}
	}
	v.Found = append(v.Found, Found{Finding: finding, AtStake: atStake})
	return &v.Found[len(v.Found)-1]
}
