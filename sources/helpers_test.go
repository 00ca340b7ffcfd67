package sources_test

import (
	"fmt"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"go.yaml.in/yaml/v3"

	"reconcile/reconcile"
	"reconcile/sources"
)

var india = time.FixedZone("IST", 5*3600+1800)

func decodeSettings(text string) (sources.Settings, error) {
	s := sources.Settings{Format: "csv"}
	if text == "" {
		return s, nil
	}
	decoder := yaml.NewDecoder(strings.NewReader(text))
	decoder.KnownFields(true)
	return s, decoder.Decode(&s)
}

func inputOf(data string) reconcile.Input {
	return reconcile.Input{Name: "day.csv", Stream: strings.NewReader(data), Random: strings.NewReader(data), Size: int64(len(data))}
}

type readerMaker[Row any] func(sources.Settings, *time.Location) (reconcile.Reader[Row], error)

func readerOf[Row any](t testing.TB, maker readerMaker[Row], settings string) reconcile.Reader[Row] {
	t.Helper()
	s, err := decodeSettings(settings)
	if err != nil {
		t.Fatal(err)
	}
	read, err := maker(s, india)
	if err != nil {
		t.Fatal(err)
	}
	return read
}

func readAll[Row any](t testing.TB, maker readerMaker[Row], settings, data string) (rows []Row, err error) {
	t.Helper()
	_, err = readerOf(t, maker, settings)(inputOf(data), func(row *Row) error {
		rows = append(rows, *row)
		return nil
	})
	return rows, err
}

// describe writes what each line says, leaving out what it does not.
func describe(lines []reconcile.Line) string {
	var all []string
	for _, l := range lines {
		words := []string{l.ID, l.Reference, l.Type.String(), l.Direction.String(), l.Amount.String()}
		for _, extra := range []struct {
			text string
			set  bool
		}{
			{l.Status.String(), l.Status != reconcile.LineSettled}, {fmt.Sprint("fee=", l.Fee), l.Fee != 0},
			{"net=" + l.Net.String(), l.Net.Currency != 0}, {"of=" + l.DebitID(), l.DebitID() != ""},
			{"payout=" + l.PayoutID, l.PayoutID != ""}, {"as=" + l.PayoutReference, l.PayoutReference != ""},
			{l.OccurredAt.In(time.UTC).Format("01-02T15:04"), l.OccurredAt != 0},
		} {
			if extra.set {
				words = append(words, extra.text)
			}
		}
		all = append(all, strings.Join(strings.Fields(strings.Join(words, " ")), " "))
	}
	return strings.Join(all, "\n")
}

func wantLines(t *testing.T, settings, data, want string) {
	t.Helper()
	lines, err := readAll(t, sources.Lines, settings, data)
	if got := describe(lines); err != nil || got != want {
		t.Errorf("error %v, lines:\n%s\nwant:\n%s", err, got, want)
	}
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got error %v, want one with %q", err, want)
	}
}
