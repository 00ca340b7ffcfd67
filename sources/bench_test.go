package sources_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"reconcile/reconcile"
	"reconcile/sources"
)

const (
	benchLines    = "line_id,reference,type,status,amount,fee,currency,occurred_at\nN{id},TX{hash},debit,settled,{amount},12.50,INR,{time}\n"
	benchPayments = "payment_id,client_id,idem_key,reference,order_id,rail,amount,refunded_amount,currency,status,created_at\n" +
		"pay_{id},1890,{hash}-7e82-{hash},TX{hash},ord_{id},upi,{amount},0.00,INR,succeeded,{time}\n"
	benchKeys = "client_id,idem_key,request_hash,status,response,created_at\n" +
		`1890,{hash}-7e82-{hash},{hash}{hash}{hash}{hash},completed,"{""payment_id"":""pay_{id}""}",{time}` + "\n"
)

// benchTable repeats a pattern's row. A mapped table has other names, quoted
// cells, semicolons, local dates and decimal commas.
func benchTable(pattern string, rows int, mapped bool) (settings, data string) {
	header, row, _ := strings.Cut(strings.TrimSpace(pattern), "\n")
	amount, moment := "%[3]d.%02[4]d", "2026-03-02T%02[5]d:%02[6]d:%02[7]d+05:30"
	if mapped {
		settings = "decimal_mark: ','\ndate_format: DD.MM.YYYY\ncolumns:\n"
		for name := range strings.SplitSeq(strings.NewReplacer(",request_hash", "", ",response", "").Replace(header), ",") {
			settings += fmt.Sprintf("  %s: their %[1]s\n", name)
		}
		header = `"their ` + strings.ReplaceAll(header, ",", `";"their `) + `"`
		row = `"` + strings.NewReplacer(`,"{`, `";"{`, `}",`, `}";"`, ",", `";"`, ".", ",").Replace(row) + `"`
		amount, moment = "%[3]d,%02[4]d", "02.03.2026 %02[5]d:%02[6]d:%02[7]d"
	}
	fields := map[string]string{"{id}": "%011[1]d", "{hash}": "%016[2]X", "{amount}": amount, "{time}": moment}
	row = regexp.MustCompile(`\{\w+\}`).ReplaceAllStringFunc(row, func(name string) string { return fields[name] }) + "\n"
	var text strings.Builder
	text.WriteString(header + "\n")
	for i := range rows {
		hash := uint64(i) * 0x9E3779B97F4A7C15
		fmt.Fprintf(&text, row, i, hash, hash>>20%5000, hash>>30%100, hash>>10%24, hash>>40%60, hash>>50%60)
	}
	return settings, text.String()
}

func readCounting[Row any](t testing.TB, read reconcile.Reader[Row], data string, want int) {
	rows := 0
	if _, err := read(inputOf(data), func(*Row) error { rows++; return nil }); err != nil || rows != want {
		t.Fatalf("read %d of %d rows: %v", rows, want, err)
	}
}

func benchmark[Row any](b *testing.B, name string, maker readerMaker[Row], makeFile func(rows int) (settings, data string)) {
	for _, rows := range []int{10_000, 1_000_000} {
		b.Run(fmt.Sprint(name, "/", rows), func(b *testing.B) {
			settings, data := makeFile(rows)
			read := readerOf(b, maker, settings)
			b.ReportAllocs()
			for b.Loop() {
				readCounting(b, read, data, rows)
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*rows), "ns/row")
		})
	}
}

func benchmarkTable[Row any](b *testing.B, maker readerMaker[Row], pattern string) {
	benchmark(b, "plain", maker, func(rows int) (string, string) { return benchTable(pattern, rows, false) })
	benchmark(b, "mapped", maker, func(rows int) (string, string) { return benchTable(pattern, rows, true) })
}

func BenchmarkLines(b *testing.B)    { benchmarkTable(b, sources.Lines, benchLines) }
func BenchmarkPayments(b *testing.B) { benchmarkTable(b, sources.Payments, benchPayments) }
func BenchmarkKeys(b *testing.B)     { benchmarkTable(b, sources.Keys, benchKeys) }

// BenchmarkPresets repeats each fixture's rows, from a header to a footer.
func BenchmarkPresets(b *testing.B) {
	for _, c := range []struct {
		format      string
		head, lines int
	}{{"stripe", 1, 4}, {"adyen", 1, 5}, {"paypal", 4, 4}, {"razorpay", 1, 2}, {"mpesa", 4, 4}, {"npci-upi", 1, 2}} {
		benchmark(b, c.format, sources.Lines, func(rows int) (string, string) {
			all, times := strings.SplitAfter(fixture(b, c.format+".csv"), "\n"), rows/c.lines
			footer := map[string]string{
				"npci-upi": "FT\n",
				"paypal":   fmt.Sprintf("SF,JPY,%d,%d\nSF,USD,%d,%d\n", 100000*times, 20000*times, 480*times, 300*times),
			}[c.format]
			return "format: " + c.format, strings.Join(all[:c.head], "") + strings.Repeat(strings.Join(all[c.head:][:c.lines], ""), times) + footer
		})
	}
}

func BenchmarkWorkbook(b *testing.B) {
	benchmark(b, "xlsx", sources.Lines, func(count int) (string, string) {
		rows := make([][]any, count)
		for i := range rows {
			rows[i] = []any{fmt.Sprint("L", i), fmt.Sprint("TX", i), "debit", float64(i) / 100, "INR", 46083.5}
		}
		return "", workbook(b, nil, rows...)
	})
}

func TestRowsAllocateNothing(t *testing.T) {
	const rows = 50_000
	for _, mapped := range []bool{false, true} {
		settings, data := benchTable(benchPayments, rows, mapped)
		read := readerOf(t, sources.Payments, settings)
		if allocations := testing.AllocsPerRun(1, func() { readCounting(t, read, data, rows) }); allocations > rows/50 {
			t.Errorf("%v allocations for %d rows", allocations, rows)
		}
	}
}
