package ledger

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

// MinRetention is the shortest time for which a completed key is kept.
const MinRetention = 24 * time.Hour

const (
	defaultRetentionHours = 30 * 24
	defaultOverlapHours   = 6
	maxHours              = 100 * 365 * 24
)

// Settings describe a ledger database. The zero value reads the tables that
// [CreateSchema] makes, and mends nothing.
type Settings struct {
	// PaymentsSQL is one SELECT of all payments, with our column names as aliases.
	PaymentsSQL string `yaml:"payments_sql"`
	// KeysSQL is the same for keys. The default reads idempotency_keys.
	KeysSQL string `yaml:"keys_sql"`
	// NoKeys says that the ledger has no idempotency keys.
	NoKeys bool `yaml:"no_keys"`

	// PaymentStatuses lists the ledger's words for succeeded, failed, pending and
	// refunded. Mending writes the first of a list. The default is our own words.
	PaymentStatuses map[string][]string `yaml:"payment_statuses"`
	// KeyStatuses does the same for in_progress and completed.
	KeyStatuses map[string][]string `yaml:"key_statuses"`

	// AmountUnits is "major", or "minor" for cents, paise and the like. It must be
	// stated when the amount column is an integer; otherwise it is major.
	AmountUnits string `yaml:"amount_units"`
	// Timezone is the zone of timestamps that carry none. It must be stated
	// when PaymentsSQL is and there are such columns; otherwise it is UTC.
	Timezone string `yaml:"timezone"`
	// OverlapHours is how far each read reaches back into the one before, where
	// payments have no changed_xid. The default is 6.
	OverlapHours int `yaml:"overlap_hours"`

	Mend MendSettings `yaml:"mend"`

	// KeyRetentionHours is how long [Database.Purge] keeps a completed key: at
	// least 24, and by default 720.
	KeyRetentionHours int `yaml:"key_retention_hours"`
	// PurgeSQL deletes the keys listed in the table "expired". It is needed to
	// purge with KeysSQL.
	PurgeSQL string `yaml:"purge_sql"`
}

// MendSettings say whether and how the job writes to the ledger.
type MendSettings struct {
	Enabled bool `yaml:"enabled"`
	// Database is the URL for mending and purging. The default is the one read.
	Database string `yaml:"database"`
	// PaymentSQL and KeySQL each change one row, named by @parameters. They are
	// needed to mend with [Settings.PaymentsSQL].
	PaymentSQL string `yaml:"payment_sql"`
	KeySQL     string `yaml:"key_sql"`
}

// Our words for statuses.
const (
	succeeded  = "succeeded"
	failed     = "failed"
	pending    = "pending"
	refunded   = "refunded"
	inProgress = "in_progress"
	completed  = "completed"
)

// Validate checks what can be checked without a connection.
func (s Settings) Validate() error {
	_, paymentWordsErr := s.paymentWords()
	_, keyWordsErr := s.keyWords()
	_, zoneErr := s.zone()
	faults := []error{
		paymentWordsErr, keyWordsErr, zoneErr,
		checkParameters("ledger.mend.payment_sql", s.Mend.PaymentSQL),
		checkParameters("ledger.mend.key_sql", s.Mend.KeySQL),
	}
	own := s.PaymentsSQL != ""
	const needsOwn = "describes your own tables, so it needs ledger.payments_sql"
	const noKeys = "contradicts ledger.no_keys"
	for _, rule := range []struct {
		broken         bool
		setting, cause string
	}{
		{!own && s.KeysSQL != "", "keys_sql", needsOwn},
		{!own && s.PaymentStatuses != nil, "payment_statuses", needsOwn},
		{!own && s.KeyStatuses != nil, "key_statuses", needsOwn},
		{!own && s.AmountUnits != "", "amount_units", needsOwn},
		{!slices.Contains([]string{"", "major", "minor"}, s.AmountUnits), "amount_units", "must be major or minor"},
		{s.NoKeys && s.KeysSQL != "", "keys_sql", noKeys},
		{s.NoKeys && s.Mend.KeySQL != "", "mend.key_sql", noKeys},
		{s.NoKeys && s.PurgeSQL != "", "purge_sql", noKeys},
		{s.OverlapHours < 0 || s.OverlapHours > maxHours, "overlap_hours", "must be from 1 hour to 100 years"},
		{
			s.KeyRetentionHours > maxHours || s.KeyRetention() < MinRetention,
			"key_retention_hours", "must be from 24 hours to 100 years: a retry after its key is gone charges again",
		},
		{
			own && s.Mend.Enabled && s.Mend.PaymentSQL == "",
			"mend.payment_sql", "is needed to mend your own tables: give an UPDATE of one payment",
		},
		{
			own && s.Mend.Enabled && !s.NoKeys && s.Mend.KeySQL == "",
			"mend.key_sql", "is needed to mend your own tables: give an UPDATE that stores the response your service replays",
		},
	} {
		if rule.broken {
			faults = append(faults, fmt.Errorf("ledger.%s %s", rule.setting, rule.cause))
		}
	}
	return errors.Join(faults...)
}

// KeyRetention returns how long a completed key is kept.
func (s Settings) KeyRetention() time.Duration {
	return time.Duration(cmp.Or(s.KeyRetentionHours, defaultRetentionHours)) * time.Hour
}

func (s Settings) overlap() time.Duration {
	return time.Duration(cmp.Or(s.OverlapHours, defaultOverlapHours)) * time.Hour
}

// zone is nil where only the user can know it.
func (s Settings) zone() (*time.Location, error) {
	if s.Timezone == "" && s.PaymentsSQL != "" {
		return nil, nil
	}
	zone, err := time.LoadLocation(s.Timezone)
	if err != nil || zone == time.Local {
		return nil, fmt.Errorf("ledger.timezone: %q is not a zone such as UTC or Asia/Kolkata", s.Timezone)
	}
	return zone, nil
}

// vocabulary translates between the ledger's status words and ours.
type vocabulary struct {
	setting string
	theirs  map[string][]string
	ours    map[string]string
}

func (s Settings) paymentWords() (vocabulary, error) {
	return newVocabulary("ledger.payment_statuses", s.PaymentStatuses, succeeded, failed, pending, refunded)
}

func (s Settings) keyWords() (vocabulary, error) {
	return newVocabulary("ledger.key_statuses", s.KeyStatuses, inProgress, completed)
}

func newVocabulary(setting string, given map[string][]string, statuses ...string) (vocabulary, error) {
	v := vocabulary{setting, map[string][]string{}, map[string]string{}}
	for _, status := range slices.Sorted(maps.Keys(given)) {
		if !slices.Contains(statuses, status) {
			return v, fmt.Errorf("%s.%s is unknown: list your words under %s", setting, status, strings.Join(statuses, ", "))
		}
	}
	for _, status := range statuses {
		words := given[status]
		if given == nil {
			words = []string{status}
		}
		if len(words) == 0 && status != refunded {
			return v, fmt.Errorf("%s.%s needs at least one word", setting, status)
		}
		for _, word := range words {
			word = strings.Trim(word, padding)
			if other, taken := v.ours[word]; taken {
				return v, fmt.Errorf("%s lists %q under both %s and %s", setting, word, other, status)
			}
			v.ours[word] = status
			v.theirs[status] = append(v.theirs[status], word)
		}
	}
	return v, nil
}
