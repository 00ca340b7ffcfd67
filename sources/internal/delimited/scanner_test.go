package delimited

import (
	"encoding/csv"
	"errors"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// agreeWithStandard requires the same rows, on the same lines, as far as
// encoding/csv accepts the text.
func agreeWithStandard(t *testing.T, text string) {
	standard := csv.NewReader(strings.NewReader(text))
	standard.FieldsPerRecord = -1
	scanner := NewScanner(strings.NewReader(text))
	for {
		want, wantErr := standard.Read()
		got, err := scanner.Next()
		line := len(text) + 1
		if wantErr == nil {
			line, _ = standard.FieldPos(0)
		}
		for err == nil && scanner.Row() < line && slices.Equal(got, []string{""}) { // it skips empty lines
			got, err = scanner.Next()
		}
		if wantErr != nil {
			if errors.Is(wantErr, io.EOF) && !errors.Is(err, io.EOF) {
				t.Fatalf("got %q, %v after the end", got, err)
			}
			return
		}
		same := slices.EqualFunc(got, want, func(a, b string) bool { return strings.ReplaceAll(a, "\r\n", "\n") == b })
		if err != nil || !same || scanner.Row() != line {
			t.Fatalf("got %q on line %d, %v; want %q on line %d", got, scanner.Row(), err, want, line)
		}
	}
}

func TestAgreesWithEncodingCSVAcrossChunks(t *testing.T) {
	pieces := []string{"a", "12.50", " ", ",", `"`, "\n", "é", "a longer piece of text"}
	for seed := range uint64(20) {
		random := rand.New(rand.NewPCG(seed, 1))
		var text strings.Builder
		writer := csv.NewWriter(&text)
		writer.UseCRLF = seed%2 == 0
		for text.Len() < 4*chunkSize {
			row, pieces := make([]string, 1+random.IntN(6)), pieces
			if seed%4 < 2 && random.IntN(50) > 0 { // mostly simple rows of one width, as real files have
				row, pieces = make([]string, 5), pieces[:3]
			}
			for range random.IntN(16) {
				row[random.IntN(len(row))] += pieces[random.IntN(len(pieces))]
			}
			if err := writer.Write(row); err != nil {
				t.Fatal(err)
			}
		}
		writer.Flush()
		agreeWithStandard(t, text.String())
	}
}

func FuzzScanner(f *testing.F) {
	f.Add("a,\"b\"\"\n\",c\r\n\n\"\",x")
	f.Add(strings.Repeat("ab,\"c\",d\n", 20) + "a,,\"d\"\n")
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Count(text, "\r") == strings.Count(text, "\r\n") { // a bare CR may end our lines
			agreeWithStandard(t, text)
		}
	})
}
