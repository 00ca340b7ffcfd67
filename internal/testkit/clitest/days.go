package clitest

import (
	"encoding/csv"
	"errors"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"
)

// The sources that stand for the ledger's exports.
const (
	Payments = "ledger/payments"
	Keys     = "ledger/keys"
)

// Exports begins a config whose ledger is a pair of daily exports.
const Exports = `timezone: Asia/Kolkata
ledger:
  payments: exports/payments-{date}.csv
  keys: exports/keys-{date}.csv
`

// Config returns a config with one rail, upi, that has one source, bank. Each
// setting is one of the rail's, and settles_within_days must be among them.
func Config(settings ...string) string {
	return Exports + "rails:\n" + Rail("upi", strings.Join(settings, ", "), "bank")
}

// Rail returns an entry of `rails`. Its settings are separated by commas. A source
// is a name, which settings may follow, as in "bank, days: mon-fri".
func Rail(name, settings string, sources ...string) string {
	var entries []string
	for _, source := range sources {
		sourceName, more, _ := strings.Cut(source, ",")
		entries = append(entries, sourceName+`: {format: csv, files: "inbox/`+name+"-"+sourceName+`-{date}*.csv",`+more+"}")
	}
	return "  " + name + ": {sources: {" + strings.Join(entries, ", ") + "}, " + settings + "}\n"
}

// Date returns a day's date. Day 1 is a Monday.
func Date(day int) string {
	return time.Date(2025, time.September, day, 0, 0, 0, 0, time.UTC).Format(time.DateOnly)
}

// At returns a time of day, such as 23:30, in the zone of [Exports].
func At(day int, clock string) string { return Date(day) + "T" + clock + ":00+05:30" }

// Created is the cell of a payment or key that dates from another day.
func Created(day int) string { return "created_at=" + At(day, "12:00") }

// File returns the path of a source's file for a day, as [Exports] and [Rail] name it.
func File(source string, day int) string {
	if name, ok := strings.CutPrefix(source, "ledger/"); ok {
		return "exports/" + name + "-" + Date(day) + ".csv"
	}
	return "inbox/" + strings.ReplaceAll(source, "/", "-") + "-" + Date(day) + ".csv"
}

// Header returns the first row of a source's files.
func Header(source string) string {
	switch source {
	case Payments:
		return "payment_id,reference,amount,currency,status,created_at,client_id,idem_key,order_id,rail,refunded_amount\n"
	case Keys:
		return "client_id,idem_key,status,created_at,request_hash,response\n"
	}
	return "line_id,reference,type,amount,currency,status,fee,occurred_at,payout_id\n"
}

// Sources lists the config's sources as RAIL/NAME, with the ledger's exports.
func (p *Project) Sources() []string {
	p.t.Helper()
	if p.sources == nil {
		p.sources = p.readSources()
	}
	return slices.Clone(p.sources)
}

func (p *Project) readSources() (sources []string) {
	p.t.Helper()
	var config struct {
		Ledger map[string]yaml.Node
		Rails  map[string]struct{ Sources map[string]yaml.Node }
	}
	must(p.t, yaml.Unmarshal([]byte(p.config), &config))
	for _, rail := range slices.Sorted(maps.Keys(config.Rails)) {
		for _, name := range slices.Sorted(maps.Keys(config.Rails[rail].Sources)) {
			sources = append(sources, rail+"/"+name)
		}
	}
	for _, name := range []string{"payments", "keys"} {
		if _, ok := config.Ledger[name]; ok {
			sources = append(sources, "ledger/"+name)
		}
	}
	return sources
}

// Day adds rows to one day's files. Each method takes further cells as
// "column=value", which replace its defaults.
type Day struct {
	p      *Project
	number int
}

// Day gives each source that has no file for the day one with only a header.
func (p *Project) Day(number int) Day {
	p.t.Helper()
	for _, source := range p.Sources() {
		if !p.Exists(File(source, number)) {
			p.Write(File(source, number), Header(source))
		}
	}
	return Day{p, number}
}

// Days calls [Project.Day] for a range of days.
func (p *Project) Days(first, last int) {
	p.t.Helper()
	for day := first; day <= last; day++ {
		p.Day(day)
	}
}

// Pay adds a payment in INR on the rail upi, made at noon by client 1. Its id
// is pay-REFERENCE and its key is key-REFERENCE.
func (d Day) Pay(reference, status, amount string, cells ...string) Day {
	d.p.t.Helper()
	return d.add(Payments, cells, "payment_id=pay-"+reference, "reference="+reference, "amount="+amount, "currency=INR",
		"status="+status, Created(d.number), "client_id=1", "idem_key=key-"+reference, "rail=upi")
}

// Key adds an idempotency key of client 1, made at noon.
func (d Day) Key(key, status string, cells ...string) Day {
	d.p.t.Helper()
	return d.add(Keys, cells, "client_id=1", "idem_key="+key, "status="+status, Created(d.number))
}

// Line adds a settled line in INR to a source, or to every source of a rail.
func (d Day) Line(sourceOrRail, id, reference, kind, amount string, cells ...string) Day {
	d.p.t.Helper()
	sources := slices.DeleteFunc(d.p.Sources(), func(s string) bool { return s != sourceOrRail && !strings.HasPrefix(s, sourceOrRail+"/") })
	if len(sources) == 0 {
		d.p.t.Fatalf("the config has no source or rail %s", sourceOrRail)
	}
	for _, source := range sources {
		d.add(source, cells, "line_id="+id, "reference="+reference, "type="+kind, "amount="+amount, "currency=INR", "status=settled")
	}
	return d
}

// Each calls add with the references PREFIX1 to PREFIXcount.
func (d Day) Each(prefix string, count int, add func(d Day, reference string)) Day {
	for i := range count {
		add(d, prefix+strconv.Itoa(i+1))
	}
	return d
}

func (d Day) add(source string, cells []string, defaults ...string) Day {
	t := d.p.t
	t.Helper()
	columns := strings.Split(strings.TrimSpace(Header(source)), ",")
	record := make([]string, len(columns))
	for _, cell := range append(defaults, cells...) {
		column, value, _ := strings.Cut(cell, "=")
		if !slices.Contains(columns, column) {
			t.Fatalf("%s has no column %s", source, column)
		}
		record[slices.Index(columns, column)] = value
	}
	file, err := os.OpenFile(d.p.Path(File(source, d.number)), os.O_WRONLY|os.O_APPEND, 0)
	must(t, err)
	must(t, errors.Join(csv.NewWriter(file).WriteAll([][]string{record}), file.Close()))
	return d
}
