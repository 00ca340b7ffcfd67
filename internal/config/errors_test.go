package config_test

import (
	"path/filepath"
	"strings"
	"testing"

	"reconcile/internal/config"
)

func expectError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want an error with %q", err, want)
	}
}

func TestErrorsNameTheSetting(t *testing.T) {
	t.Setenv("EMPTY", "")
	const source = "rails.upi.sources.bank: "
	for _, test := range []struct{ old, new, want string }{
		{least, "# nothing yet", "reconcile.yaml: it is empty"},
		{"timezone: Asia/Kolkata", "", "timezone is required"},
		{"Asia/Kolkata", "Local", "timezone is required"},
		{"Asia/Kolkata", "IST", `timezone: "IST"`},
		{"#top", "timezone: UTC", `"timezone" already defined`},
		{"#top", "store: mysql://db/payments", "store: "},
		{"#top", "store: ${EMPTY}", "${EMPTY} is not set"},
		{"#top", "store: $STORE_URL", "store: "},
		{"#top", "store: ~/reconcile.db", "store: "},
		{"#top", "store: ${STORE:-reconcile.db}", "a variable is written ${NAME}"},
		{"#source", "\n---\nkeep_days: 35", "a second document"},
		{"  payments", "\tpayments", "not tabs"},
		{"#top", "keep_days: 34", "keep_days: must be at least 35"},

		{paymentsExport, "keys: keys-{date}.csv", "ledger: give payments"},
		{paymentsExport, "payments: [a]", "payments must be "},
		{"#ledger", "keys:", "ledger.keys has no value"},
		{"payments-{date}", "payments", "ledger.payments: the file's name needs {date}"},
		{"#ledger", "keys: keys.csv", "ledger.keys: "},
		{"#ledger", "database: postgres://db/payments", "not both"},
		{"#ledger", "mend: {enabled: true}", "need ledger.database"},
		{paymentsExport, "database: postgres://db/payments\n  key_retention_hours: 23", "ledger.key_retention_hours"},

		{least[strings.Index(least, "rails:"):], "", "rails: give from 1 to 64"},
		{"upi:", "ledger:", `rails: "ledger" cannot name a rail`},
		{"upi:", "upi/in:", `rails: "upi/in" cannot name a rail`},
		{"rails:", "rails:\n  cards:", "rails.cards has no value"},
		{"settles_within_days: 2", "", "rails.upi.settles_within_days is required"},
		{"days: 2", "days: 91", "rails.upi.settles_within_days may be at most 90"},
		{"days: 2", "days: 1.5", "settles_within_days must be a whole number"},
		{"days: 2", "days: -1", "must be a whole number of zero or more"},
		{"#rail", "reverse_after_days: 91", "rails.upi.reverse_after_days may be at most 90"},
		{"#rail", "refund_deadline_days: 91", "rails.upi.refund_deadline_days may be at most 90"},
		{"#rail", "approve_above: {RUPEES: 5}", `rails.upi.approve_above: "RUPEES"`},
		{"#rail", "approve_above: {INR: -5}", `rails.upi.approve_above: "-5"`},
		{"#rail", "approve_above: {INR: 0.005}", `rails.upi.approve_above: "0.005"`},
		{"#rail", "approve_above: {INR: 50,000}", "rails.upi.approve_above"},
		{"#rail", "approve_above: {INR: 5e4}", `rails.upi.approve_above: "5e4"`},
		{"#rail", "approve_above: {INR: 1, inr: 2}", "rails.upi.approve_above: INR is given twice"},
		{"#rail", "approve_above: 50000", "approve_above must be amounts by currency"},
		{"#rail", "hold_all:", "rails.upi.hold_all has no value"},
		{"#rail", "hold_all: maybe", "hold_all must be true or false"},
		{"#rail", "brake: {percent: 101}", "rails.upi.brake.percent may be at most 100"},
		{"#rail", "brake: {missing_percent: 101}", "rails.upi.brake.missing_percent may be at most 100"},
		{"#rail", "daily_penalty: {INR: 100}", "rails.upi.daily_penalty needs refund_deadline_days"},

		{"#rail", "send: {url: " + endpoint + "}", "rails.upi.send.secret"},
		{"#rail", "send: {secret: " + secret + "}", "rails.upi.send.url"},
		{"#rail", strings.Replace(sendTo(endpoint, ""), "https", "http", 1), "rails.upi.send.url"},
		{"#rail", sendTo(endpoint, "kinds: [refund]"), "rails.upi.send.kinds"},
		{"#rail", sendTo(endpoint, "concurrency: 0"), "rails.upi.send.concurrency"},
		{"#rail", sendTo(endpoint, "timeout_seconds: 301"), "rails.upi.send.timeout_seconds"},
		{"#rail", sendTo(endpoint, "max_attempts: 101"), "rails.upi.send.max_attempts"},

		{"#top", "schedule: at six", "schedule.cron: "},
		{"#top", "schedule: {retry_every: 15}", "schedule.retry_every: "},
		{"#top", "monitoring: {log: xml}", "monitoring.log: "},
		{"#top", "monitoring: {listen: 9747}", "monitoring.listen: "},
		{"#top", "monitoring: {textfile: metrics.txt}", "monitoring.textfile: "},
		{"#top", "monitoring: {webhook: http://chat.example/hook}", "monitoring.webhook: "},

		{"bank:", "my bank:", `rails.upi.sources: "my bank"`},
		{"sources:", "sources:\n      network:", "rails.upi.sources.network has no value"},
		{"sources:", `sources:
      atm: {format: csv, files: "inbox/bank-{date}.csv"}`, source + "files: atm has the same"},
		{"#source", "lists: payouts", "rails.upi.sources: at least one must list single payments"},
		{"format: csv", "", source + "format is required"},
		{"format: csv", "format: pdf", source + `format: "pdf"`},
		{"files: inbox/bank-{date}.csv", "", source + "files: "},
		{"bank-{date}", "bank", source + "files: the name needs {date}"},
		{"bank-{date}", "bank-{day}", source + "files: "},
		{"bank-{date}", "bank-{date:MMDD}", source + "files: "},
		{"#source", "lists: batches", source + "lists: "},
		{"#source", "days: weekdays", source + "days: "},
		{"#source", "days: [any, mon]", source + "days: "},
		{"#source", "holidays: [2026-02-30]", source + "holidays: "},
		{"#source", "holidays: 2026-03-09", "holidays must be a list"},
		{"#source", "days: any\n        max_quiet_days: 0", source + "max_quiet_days must be at least 1"},
		{"#source", "until: 01/04/2026", source + "until: "},
		{"#source", "late_by_days: 91", source + "late_by_days"},
		{"#source", "max_quiet_days: 3", source + "max_quiet_days"},
		{"#source", "reference_pattern: (", source + "reference_pattern"},
	} {
		t.Run(test.want, func(t *testing.T) {
			_, err := load(t, edit{test.old, test.new})
			expectError(t, err, test.want)
		})
	}
}

func TestUnknownSettingsAtEveryDepth(t *testing.T) {
	for _, test := range []struct{ old, new, line string }{
		{"#top", "typo: 1", "2"},
		{"#top", "schedule: {typo: 1}", "2"},
		{"#top", "monitoring: {typo: 1}", "2"},
		{paymentsExport, `payments: {files: "p-{date}.csv", typo: 1}`, "4"},
		{"#ledger", "typo: 1", "5"},
		{"#ledger", `keys: {files: "k-{date}.csv", typo: 1}`, "5"},
		{"#ledger", "mend: {typo: 1}", "5"},
		{"#rail", "typo: 1", "9"},
		{"#rail", "send: {typo: 1}", "9"},
		{"#rail", "brake: {typo: 1}", "9"},
		{"#source", "typo: 1", "14"},
	} {
		t.Run(test.new, func(t *testing.T) {
			_, err := load(t, edit{test.old, test.new})
			expectError(t, err, "line "+test.line+": ")
			expectError(t, err, "unknown setting typo")
		})
	}
}

func TestErrorsHoldNoSecret(t *testing.T) {
	const password = "hunter2"
	t.Setenv("URL", "mysql://job:"+password+"@db/payments")
	for _, e := range []edit{
		{"#top", "store: ${URL}"},
		{"#top", "store: host=db password=" + password},
		{"#top", "store: [" + password + "]"},
		{"#top", "store: postgres:/job:" + password + "@db/payments"},
		{"#top", "stor: " + password},
		{"#top", "store: \"" + password},
		{"#top", "monitoring: {webhook: http://chat.example/" + password + "}"},
		{"#rail", "send: {url: " + endpoint + ", secret: " + password + "}"},
		{"#rail", sendTo("http://job:"+password+"@pay.example", "")},
		{"#rail", sendTo("https://job:"+password+"@pay.example:port", "")},
		{"#ledger", "database: ${URL}"},
		{"#ledger", "mend: " + password},
		{"#ledger", "mend:\n    database: ${URL}"},
		{paymentsExport, "database: ${URL}${NEVER_SET}"},
		{paymentsExport, "database: ${URL}\n  amount_units: cents"},
	} {
		t.Run(e.new, func(t *testing.T) {
			if _, err := load(t, e); err == nil || strings.Contains(err.Error(), password) {
				t.Errorf("got %v, want an error without the password", err)
			}
		})
	}
}

func TestNoConfigSaysHowToGetOne(t *testing.T) {
	_, err := config.Load(filepath.Join(t.TempDir(), "reconcile.yaml"))
	expectError(t, err, "reconcile init")
}
