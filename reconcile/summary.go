package reconcile

import (
	"slices"

	"github.com/shopspring/decimal"
)

// Summary is a date in figures, over all of its runs. It holds no times or run
// numbers, so the same history always gives the same summary.
type Summary struct {
	Version    string          `json:"version"`
	ConfigHash string          `json:"config_hash"`
	Date       Date            `json:"date"`
	Whole      bool            `json:"whole"` // every rail has been reconciled, with no gap
	Gaps       []Gap           `json:"gaps"`
	Rails      []RailSummary   `json:"rails"`
	Mismatches []MismatchTotal `json:"mismatches"`
	Actions    []ActionTotal   `json:"actions"`
}

// RailProgress says how far a rail came on a date.
type RailProgress string

// A rail is behind while its own job has yet to run the date.
const (
	RailReconciled RailProgress = "reconciled"
	RailStopped    RailProgress = "stopped"
	RailBehind     RailProgress = "behind"
)

// RailSummary is one rail's date.
type RailSummary struct {
	Name       string            `json:"name"`
	State      RailProgress      `json:"state"`
	Brake      bool              `json:"brake_tripped"`
	Files      []FileSummary     `json:"files"` // taken in under this date
	Facts      FactTotals        `json:"facts"`
	Currencies []CurrencySummary `json:"currencies"`
}

// FactTotals accounts for every payment row and line that a rail keeps:
// Opening + Taken + Recalled - Dropped - Archived = Closing.
type FactTotals struct {
	Opening  int64 `json:"opening"`  // carried in from the date before
	Taken    int64 `json:"taken"`    // from new files
	Recalled int64 `json:"recalled"` // from the archive
	Dropped  int64 `json:"dropped"`  // with a replaced or refused file, or as a live ledger's repeat
	Archived int64 `json:"archived"`
	Closing  int64 `json:"closing"` // carried on
}

// FileSummary accounts for a file's rows: Rows = Kept + Ignored.
type FileSummary struct {
	Source  string   `json:"source"`
	Path    string   `json:"path"`
	Date    Date     `json:"date"`
	SHA256  string   `json:"sha256"`
	Rows    int64    `json:"rows"`
	Kept    int64    `json:"kept"`
	Ignored int64    `json:"ignored"`
	Checks  []string `json:"checks,omitempty"`
}

// Figure is a count and its money, in major units.
type Figure struct {
	Count  int64           `json:"count"`
	Amount decimal.Decimal `json:"amount"`
}

// CurrencySummary counts references. What is carried overnight is all that
// waits, is mismatched or has an action under way: Opening + New - Cleared = Closing.
type CurrencySummary struct {
	Currency Currency `json:"currency"`
	Matched  Figure   `json:"matched"` // came out clean, with the net that was debited
	Waiting  Figure   `json:"waiting"` // the part of Closing that only waits for its lines
	Opening  Figure   `json:"opening"`
	New      Figure   `json:"new"`
	Cleared  Figure   `json:"cleared"`
	Closing  Figure   `json:"closing"`
}

// MismatchTotal sums the money at stake in mismatches that are not closed.
type MismatchTotal struct {
	Rail     string         `json:"rail"`
	Finding  Finding        `json:"finding"`
	Status   MismatchStatus `json:"status"`
	Currency Currency       `json:"currency"`
	Figure
	New    int64 `json:"new"` // first seen on the date
	Oldest Date  `json:"oldest"`
}

// ActionTotal sums the actions whose effect has yet to show.
type ActionTotal struct {
	Rail     string      `json:"rail"`
	Kind     ActionKind  `json:"kind"`
	State    ActionState `json:"state"`
	Currency Currency    `json:"currency"`
	Figure
	Released Figure `json:"released"` // those of them released under the date
}

// Braked lists the rails on which the brake tripped.
func (s *Summary) Braked() (rails []string) {
	for _, rail := range s.Rails {
		if rail.Brake {
			rails = append(rails, rail.Name)
		}
	}
	return rails
}

// ForPerson counts the held actions and the open mismatches.
func (s *Summary) ForPerson() (actions, mismatches int64) {
	for _, total := range s.Actions {
		if total.State == Held {
			actions += total.Count
		}
	}
	for _, total := range s.Mismatches {
		if total.Status == Open {
			mismatches += total.Count
		}
	}
	return actions, mismatches
}

// GapsOn returns the gaps that stop any of the rails, or all gaps if none is named.
func (s *Summary) GapsOn(rails []string) []Gap {
	return slices.DeleteFunc(slices.Clone(s.Gaps), func(gap Gap) bool {
		return len(rails) > 0 && gap.Rail() != NoRail && !slices.Contains(rails, gap.Rail())
	})
}

// AtStake returns the totals to add up for the money at stake. A mismatch about
// an action is left out, since the one that called for the action has its money.
func (s *Summary) AtStake() []MismatchTotal {
	return slices.DeleteFunc(slices.Clone(s.Mismatches), func(t MismatchTotal) bool {
		return t.Finding.IsGap() || t.Finding.AboutAction() && t.Finding != ActionConflict
	})
}
