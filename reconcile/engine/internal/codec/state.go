package codec

import (
	"math"

	"github.com/fxamacker/cbor/v2"

	"reconcile/reconcile"
	"reconcile/reconcile/engine/internal/records"
)

// RailState is what a rail carries from one run to the next, beside its records.
// It is CBOR with numbered fields. A number is never used for anything else, and
// one that is not known is an error rather than a lost fact.
type RailState struct {
	Fingerprint string                `cbor:"1,keyasint,omitempty"` // of the program and settings of its last run
	Sources     []Source              `cbor:"2,keyasint,omitempty"`
	KeysSince   reconcile.Date        `cbor:"3,keyasint,omitempty"`
	LastVersion reconcile.FileVersion `cbor:"4,keyasint,omitempty"`
	Gaps        []Gap                 `cbor:"5,keyasint,omitempty"`
	LiveSince   reconcile.Date        `cbor:"6,keyasint,omitempty"`
	Cursor      string                `cbor:"7,keyasint,omitempty"`

	Segments []Segment `cbor:"8,keyasint,omitempty"`
	Indexes  []Segment `cbor:"9,keyasint,omitempty"`

	Keys        []Key    `cbor:"10,keyasint,omitempty"`
	DoubtedKeys []string `cbor:"11,keyasint,omitempty"`
	Matches     []Match  `cbor:"12,keyasint,omitempty"`

	DueEntries     int    `cbor:"13,keyasint,omitempty"` // they are stored apart
	DueFingerprint string `cbor:"14,keyasint,omitempty"`

	Batches         []BatchPart      `cbor:"15,keyasint,omitempty"`
	BatchReferences []BatchReference `cbor:"16,keyasint,omitempty"`
	Credits         []Credit         `cbor:"17,keyasint,omitempty"`

	Day Day `cbor:"18,keyasint"`
}

// Source is a source's name, and the first date for which it is expected.
type Source struct {
	Name  string         `cbor:"1,keyasint"`
	Since reconcile.Date `cbor:"2,keyasint"`
}

// Gap is a [reconcile.Gap].
type Gap struct {
	Finding reconcile.Finding `cbor:"1,keyasint"`
	Source  string            `cbor:"2,keyasint"`
	Date    reconcile.Date    `cbor:"3,keyasint"`
	Path    string            `cbor:"4,keyasint"`
	Detail  string            `cbor:"5,keyasint"`
}

// Segment says which streams a run wrote. The last three fields are an index's.
type Segment struct {
	ID         int64                                  `cbor:"1,keyasint"`
	Filled     [records.Kinds][records.Parts / 8]byte `cbor:"2,keyasint"`
	Date       reconcile.Date                         `cbor:"3,keyasint"`
	FirstDay   uint16                                 `cbor:"4,keyasint,omitempty"`
	LastDay    uint16                                 `cbor:"5,keyasint,omitempty"`
	OtherRails bool                                   `cbor:"6,keyasint,omitempty"`
}

// Key is an idempotency key that has been seen in progress.
type Key struct {
	ClientID string       `cbor:"1,keyasint,omitempty"`
	IdemKey  string       `cbor:"2,keyasint"`
	Rows     []KeyRow     `cbor:"3,keyasint"`
	Payments []KeyPayment `cbor:"4,keyasint,omitempty"`
	Open     bool         `cbor:"5,keyasint,omitempty"`
	Doubted  bool         `cbor:"6,keyasint,omitempty"`
}

// KeyRow is one row of the key table.
type KeyRow struct {
	File       reconcile.FileVersion `cbor:"1,keyasint"`
	Date       reconcile.Date        `cbor:"2,keyasint"`
	Row        int                   `cbor:"3,keyasint"`
	InProgress bool                  `cbor:"4,keyasint,omitempty"`
	CreatedAt  reconcile.Instant     `cbor:"5,keyasint"`
}

// KeyPayment is a payment's fact, and the match key of its record.
type KeyPayment struct {
	MatchKey reconcile.MatchKey `cbor:"1,keyasint"`
	Fact     []byte             `cbor:"2,keyasint"`
}

// Match is a [reconcile.ManualMatch] that the rail has taken up.
type Match struct {
	Rail    string             `cbor:"1,keyasint"`
	From    reconcile.MatchKey `cbor:"2,keyasint"`
	To      reconcile.MatchKey `cbor:"3,keyasint"`
	Through reconcile.Date     `cbor:"4,keyasint"`
}

// BatchPart is what the lines of one date add to a payout.
type BatchPart struct {
	Source   uint8          `cbor:"1,keyasint"`
	PayoutID string         `cbor:"2,keyasint"`
	Currency uint16         `cbor:"3,keyasint"`
	Date     reconcile.Date `cbor:"4,keyasint"`
	Net      int64          `cbor:"5,keyasint"`
	Lines    int64          `cbor:"6,keyasint"`
}

// BatchReference is one file's word on how the bank will show a payout.
type BatchReference struct {
	Source    uint8                 `cbor:"1,keyasint"`
	PayoutID  string                `cbor:"2,keyasint"`
	File      reconcile.FileVersion `cbor:"3,keyasint"`
	Reference string                `cbor:"4,keyasint"`
}

// Credit is the fact of a payout in a bank's statement.
type Credit struct {
	Reference string `cbor:"1,keyasint"`
	Fact      []byte `cbor:"2,keyasint"`
}

// Day is the control totals of a rail's latest date.
type Day struct {
	Date       reconcile.Date `cbor:"1,keyasint"`
	Brake      bool           `cbor:"2,keyasint,omitempty"`
	Facts      Facts          `cbor:"3,keyasint"`
	Currencies []Totals       `cbor:"4,keyasint,omitempty"`
}

// Facts is a [reconcile.FactTotals].
type Facts struct {
	Opening  int64 `cbor:"1,keyasint"`
	Taken    int64 `cbor:"2,keyasint"`
	Recalled int64 `cbor:"3,keyasint"`
	Dropped  int64 `cbor:"4,keyasint"`
	Archived int64 `cbor:"5,keyasint"`
	Closing  int64 `cbor:"6,keyasint"`
}

// Totals counts the match keys of one currency.
type Totals struct {
	Currency          uint16 `cbor:"1,keyasint"`
	Matched           Count  `cbor:"2,keyasint"`
	Waiting           Count  `cbor:"3,keyasint"`
	ExceptionsWaiting Count  `cbor:"4,keyasint"`
	Opening           Count  `cbor:"5,keyasint"`
	New               Count  `cbor:"6,keyasint"`
	Cleared           Count  `cbor:"7,keyasint"`
	Closing           Count  `cbor:"8,keyasint"`
}

// Count is a number of match keys, and their money in minor units.
type Count struct {
	Count int64 `cbor:"1,keyasint"`
	Minor int64 `cbor:"2,keyasint"`
}

// The options are constant and valid.
var stateDecoding, _ = cbor.DecOptions{
	MaxArrayElements:  math.MaxInt32,
	UTF8:              cbor.UTF8DecodeInvalid, // a file's name need not be UTF-8
	ExtraReturnErrors: cbor.ExtraDecErrorUnknownField,
}.DecMode()

// Encode returns the state's bytes.
func (s *RailState) Encode() ([]byte, error) { return cbor.Marshal(s) }

// Decode reads what Encode wrote.
func (s *RailState) Decode(data []byte) error { return stateDecoding.Unmarshal(data, s) }
