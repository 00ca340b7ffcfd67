package config

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"reconcile/reconcile"
)

// Rail is one way that money moves.
type Rail struct {
	SettlesWithinDays *Count             `yaml:"settles_within_days"` // required
	ReverseAfterDays  *Count             `yaml:"reverse_after_days"`  // default settles_within_days
	Sources           map[string]*Source `yaml:"sources"`

	HoldAll      bool    `yaml:"hold_all"`
	ApproveAbove Amounts `yaml:"approve_above"`
	Brake        struct {
		Mismatches     *Count `yaml:"mismatches"`
		Percent        *Count `yaml:"percent"`
		Missing        *Count `yaml:"missing"`
		MissingPercent *Count `yaml:"missing_percent"`
	} `yaml:"brake"`

	RefundDeadlineDays Count   `yaml:"refund_deadline_days"`
	DailyPenalty       Amounts `yaml:"daily_penalty"`

	Delivery `yaml:",inline"`
}

// Amounts are in major units, by currency code. They are read as text, so that
// none passes through a float.
type Amounts map[string]string

func (a Amounts) resolve() (map[reconcile.Currency]int64, error) {
	minor := map[reconcile.Currency]int64{}
	for code, text := range a {
		currency, err := reconcile.ParseCurrency(code)
		if err != nil {
			return nil, err
		}
		if _, twice := minor[currency]; twice {
			return nil, fmt.Errorf("%s is given twice", currency)
		}
		amount, err := reconcile.ParseAmount(text)
		if err != nil {
			return nil, err
		}
		money, err := reconcile.MoneyOf(amount, currency)
		if err != nil {
			return nil, err
		}
		minor[currency] = money.Minor
	}
	return minor, nil
}

// maxWindowDays is well past any real settlement delay.
const maxWindowDays = 90

var validName = regexp.MustCompile(`^[\pL\pN][\pL\pN_.-]{0,63}$`)

func resolveRails(written map[string]*Rail, zone *time.Location) (rails []*reconcile.Rail, err error) {
	if len(written) == 0 || len(written) > reconcile.MaxRails {
		return nil, fmt.Errorf("rails: give from 1 to %d, one for each way that money moves", reconcile.MaxRails)
	}
	for _, name := range slices.Sorted(maps.Keys(written)) {
		sameName := func(r *reconcile.Rail) bool { return strings.EqualFold(r.Name, name) }
		if !validName.MatchString(name) || name == reconcile.LedgerName || slices.ContainsFunc(rails, sameName) {
			return nil, fmt.Errorf("rails: %q cannot name a rail: use letters, digits, _ . and -, and not %s or another rail's name", name, reconcile.LedgerName)
		}
		if written[name] == nil {
			written[name] = &Rail{}
		}
		rail, err := written[name].resolve(name, zone)
		if err != nil {
			return nil, fmt.Errorf("rails.%s.%w", name, err)
		}
		rails = append(rails, rail)
	}
	return rails, nil
}

func (r *Rail) resolve(name string, zone *time.Location) (rail *reconcile.Rail, err error) {
	if r.SettlesWithinDays == nil {
		return nil, errors.New("settles_within_days is required: a guess would fail good payments")
	}
	days, brake := int(*r.SettlesWithinDays), reconcile.DefaultBrake
	rail = &reconcile.Rail{Name: name, SettlesWithinDays: days, ReverseAfterDays: r.ReverseAfterDays.or(days), HoldAll: r.HoldAll,
		Brake: reconcile.Brake{Mismatches: r.Brake.Mismatches.or(brake.Mismatches), Percent: r.Brake.Percent.or(brake.Percent),
			Missing: r.Brake.Missing.or(brake.Missing), MissingPercent: r.Brake.MissingPercent.or(brake.MissingPercent)},
		Deadline: reconcile.Deadline{Days: int(r.RefundDeadlineDays)}}
	for _, setting := range []struct {
		name         string
		value, limit int
	}{
		{"settles_within_days", days, maxWindowDays}, {"reverse_after_days", rail.ReverseAfterDays, maxWindowDays},
		{"refund_deadline_days", rail.Deadline.Days, maxWindowDays},
		{"brake.percent", rail.Brake.Percent, 100}, {"brake.missing_percent", rail.Brake.MissingPercent, 100},
	} {
		if setting.value > setting.limit {
			return nil, fmt.Errorf("%s may be at most %d", setting.name, setting.limit)
		}
	}
	if rail.ApproveAbove, err = r.ApproveAbove.resolve(); err != nil {
		return nil, fmt.Errorf("approve_above: %w", err)
	}
	if rail.Deadline.DailyPenalty, err = r.DailyPenalty.resolve(); err != nil {
		return nil, fmt.Errorf("daily_penalty: %w", err)
	}
	if len(r.DailyPenalty) > 0 && r.RefundDeadlineDays == 0 {
		return nil, errors.New("daily_penalty needs refund_deadline_days")
	}
	for _, name := range slices.Sorted(maps.Keys(r.Sources)) {
		if !validName.MatchString(name) || r.Sources[name] == nil {
			return nil, fmt.Errorf("sources: %q needs format and files, and a name of letters, digits, _ . and -", name)
		}
		source, err := r.Sources[name].resolve(name, zone)
		if err != nil {
			return nil, fmt.Errorf("sources.%s: %w", name, err)
		}
		for _, other := range rail.Sources {
			if theirs := r.Sources[other.Name]; theirs.Files == r.Sources[name].Files && theirs.Account == r.Sources[name].Account {
				return nil, fmt.Errorf("sources.%s: files: %s has the same, and a file cannot be its own second source", name, other.Name)
			}
		}
		rail.Sources = append(rail.Sources, source)
	}
	if !slices.ContainsFunc(rail.Sources, func(s *reconcile.Source) bool { return !s.ListsPayouts }) {
		return nil, errors.New("sources: at least one must list single payments")
	}
	err = r.Delivery.resolve()
	rail.SendsReversals = r.Send != nil && slices.Contains(r.Send.Kinds, reconcile.Reverse)
	return rail, err
}
