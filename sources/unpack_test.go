package sources_test

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"

	"reconcile/sources"
)

func must(t testing.TB, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func gzipped(t testing.TB, data string) string {
	var packed strings.Builder
	writer := gzip.NewWriter(&packed)
	_, err := io.WriteString(writer, data)
	must(t, err, writer.Close())
	return packed.String()
}

func zipped(t testing.TB, members map[string]string) string {
	var packed strings.Builder
	archive := zip.NewWriter(&packed)
	for name, data := range members {
		writer, err := archive.Create(name)
		must(t, err)
		_, err = io.WriteString(writer, data)
		must(t, err)
	}
	must(t, archive.Close())
	return packed.String()
}

// workbook has a title, a header in row 3, and the rows.
func workbook(t testing.TB, amend func(*excelize.File), rows ...[]any) string {
	file := excelize.NewFile()
	defer file.Close()
	head := [][]any{{"Settlement"}, {}, {"line_id", "reference", "type", "amount", "currency", "occurred_at"}}
	for i, row := range append(head, rows...) {
		name, err := excelize.CoordinatesToCellName(1, i+1)
		must(t, err, file.SetSheetRow("Sheet1", name, &row))
	}
	if amend != nil {
		amend(file)
	}
	data, err := file.WriteToBuffer()
	must(t, err)
	return data.String()
}

func TestArchivesAndWorkbooks(t *testing.T) {
	book := workbook(t, func(file *excelize.File) {
		padded, err := file.NewStyle(&excelize.Style{CustomNumFmt: new("000")})
		must(t, err, file.SetCellStyle("Sheet1", "B4", "D4", padded), file.SetCellDefault("Sheet1", "D5", "19.989999999999998"))
		_, err = file.NewSheet("Empty")
		must(t, err)
	}, []any{"L1", 7, "debit", 1234.5, "INR", time.Date(2026, 3, 13, 10, 0, 0, 0, time.UTC)},
		[]any{"L2", "B-2", "refund", 0, "INR", "2026-03-04 23:30"})
	for name, data := range map[string]string{
		"gz": gzipped(t, clean), "zip": zipped(t, map[string]string{"a/day.csv": clean, "__MACOSX/._day.csv": "x"}),
		"xlsx": book, "xlsx in gz": gzipped(t, book), "xlsx in zip": zipped(t, map[string]string{"day.xlsx": book}),
	} {
		t.Run(name, func(t *testing.T) {
			wantLines(t, "", data, cleanLines)
			_, err := readAll(t, sources.Lines, "", data[:len(data)-5])
			wantError(t, err, "cut off")
		})
	}
	wantLines(t, "", workbook(t, nil, []any{"", "1829098024817850", "debit", 5, "EUR"}), "1829098024817850 debit in 5.00 EUR")
}

func TestRefusedArchivesAndWorkbooks(t *testing.T) {
	row := []any{"L1", "A", "debit", 5, "EUR"}
	whole := workbook(t, nil, row, row)
	archive, err := zip.NewReader(strings.NewReader(whole), int64(len(whole)))
	must(t, err)
	broken := map[string]string{}
	for _, member := range archive.File {
		text, err := archive.Open(member.Name)
		must(t, err)
		data, err := io.ReadAll(text)
		must(t, err)
		data, _, _ = bytes.Cut(data, []byte(`<row r="5"`))
		broken[member.Name] = string(data)
	}
	for want, data := range map[string]string{
		"holds 2 files":        zipped(t, map[string]string{"a.csv": clean, "b.csv": clean}),
		"limit of 64 MiB":      gzipped(t, clean+strings.Repeat(strings.Repeat(" ", 1<<16)+"\n", 1100)),
		"inside another":       gzipped(t, gzipped(t, clean)),
		"workbook is damaged":  zipped(t, broken),
		"keeps only 15 digits": workbook(t, nil, []any{"L1", int64(1829098024817850), "debit", 5, "EUR"}),
		"set `sheet`": workbook(t, func(file *excelize.File) {
			_, err := file.NewSheet("Refunds")
			must(t, err, file.SetCellStr("Refunds", "A1", "x"))
		}, row),
	} {
		_, err := readAll(t, sources.Lines, "", data)
		wantError(t, err, want)
	}
}

func TestBankFormatsAreUnpackedAndDecoded(t *testing.T) {
	const page = ":20:S1\n:25:ACCT\n:28C:1\n:60F:C260302EUR0,\n:61:260302C5,NTRFNONREF\n:86:f\x81r Order 77\n:62F:C260302EUR5,\n"
	archive := zipped(t, map[string]string{"1.sta": page, "2.sta": strings.Replace(page, "ACCT", "OTHER", 1)})
	lines, err := readAll(t, sources.Lines, "format: mt940\naccount: ACCT\nencoding: cp850\nreference_pattern: 'für Order (\\d+)'", gzipped(t, page))
	if err != nil || len(lines) != 1 || lines[0].Reference != "77" {
		t.Errorf("got %v, %v", lines, err)
	}
	if lines, err = readAll(t, sources.Lines, "format: mt940", archive); err != nil || len(lines) != 2 {
		t.Errorf("got %v, %v", lines, err)
	}
	if lines, err = readAll(t, sources.Lines, "format: mt940\naccount: OTHER", archive); err != nil || len(lines) != 1 {
		t.Errorf("with one file for each account: %v, %v", lines, err)
	}
	first := strings.Replace(page, ":62F:", ":62M:", 1)
	second := strings.NewReplacer(":60F:C260302EUR0,", ":60M:C260302EUR5,", ":62F:C260302EUR5,", ":62F:C260302EUR10,").Replace(page)
	lines, err = readAll(t, sources.Lines, "format: mt940", zipped(t, map[string]string{"p9.sta": first, "p10.sta": second}))
	if err != nil || len(lines) != 2 || lines[0].ID == lines[1].ID {
		t.Errorf("with equal lines on two pages: %v, %v", lines, err)
	}
	for member, want := range map[string]string{
		"Read me": ": this is not an MT940", page[:60]: ", row 5: the file is cut off", strings.Replace(page, "C5,", "C6,", 1): ", row 7: closing balance",
	} {
		_, err = readAll(t, sources.Lines, "format: mt940", zipped(t, map[string]string{"1": page, "2": member, "3": page}))
		wantError(t, err, `day.csv, member "2"`+want)
	}
	_, err = readAll(t, sources.Lines, "format: camt", "<html><body>Log in</body></html>")
	wantError(t, err, "day.csv: the file is an HTML page")
}
