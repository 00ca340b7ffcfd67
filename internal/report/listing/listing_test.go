package listing

import (
	"encoding/json"
	"strings"
	"testing"
)

type row struct {
	Name   string `csv:"name" json:"name"`
	Amount string `csv:"amount" json:"amount"`
}

func render(t *testing.T, style Style, rows []row, columns ...string) string {
	t.Helper()
	var out strings.Builder
	w := New[row](&out, style, columns...)
	for _, r := range rows {
		if err := w.Add(r); err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestStyles(t *testing.T) {
	rows := []row{{"=1+1", "-2.50"}, {"a\x1bb", "-1+2"}}
	for _, c := range []struct{ got, want string }{
		{render(t, CSV, rows), "name,amount\n'=1+1,-2.50\na\x1bb,'-1+2\n"},
		{render(t, CSV, nil), "name,amount\n"},
		{render(t, Table, rows, "amount", "name"), "AMOUNT  NAME\n-2.50   =1+1\n-1+2    a b\n"},
		{render(t, JSON, rows[:1]), "[\n{\"name\":\"=1+1\",\"amount\":\"-2.50\"}\n]\n"},
		{render(t, JSON, nil), "[]\n"},
	} {
		if c.got != c.want {
			t.Errorf("got %q, want %q", c.got, c.want)
		}
	}
}

func TestBatchesJoinUp(t *testing.T) {
	for _, count := range []int{batchRows, 2*batchRows + 1} {
		rows := make([]row, count)
		if lines := strings.Count(render(t, CSV, rows), "\n"); lines != count+1 {
			t.Errorf("%d rows gave %d CSV lines", count, lines)
		}
		var back []row
		if err := json.Unmarshal([]byte(render(t, JSON, rows)), &back); err != nil || len(back) != count {
			t.Errorf("%d rows gave %d JSON rows: %v", count, len(back), err)
		}
	}
}
