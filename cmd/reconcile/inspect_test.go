package main

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"reconcile/sources"
)

func TestInspect(t *testing.T) {
	const statements = "../../testdata/statements/"
	folder := t.TempDir()
	write := func(name, text string) string {
		path := filepath.Join(folder, name)
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	unbalanced := write("wrong.sta", ":20:S\n:25:1\n:60F:C260301EUR0,\n:61:260302C1,NTRFA-1\n:62F:C260302EUR2,\n")
	unmapped := write("theirs.csv", "Merchant Reference,Gross Amount,Ccy\nA-1,1.00,EUR\n")
	keys := write("keys.csv", "client_id,idem_key,status,created_at\n7,k1,in_progress,2026-03-02T10:00:00Z\n")
	configured := func(source string) (sources.Settings, *time.Location, error) {
		settings, known := map[string]sources.Settings{"sepa/bank": {Format: "mt940", Account: "999"}, "ledger/keys": {}}[source]
		if !known {
			return settings, nil, errors.New("no such source")
		}
		return settings, time.FixedZone("", 3600), nil
	}

	for _, c := range []struct {
		args   []string
		status int
		want   string
	}{
		{[]string{statements + "day.camt053.xml", "--format", "camt"}, 0, "holds: closing balance of 1 statement"},
		{[]string{statements + "day.bai2", "--format", "bai2", "--json"}, 0, `"reference":"ORD-1002","type":"debit"`},
		{[]string{statements + "day.mt940", "--format", "mt940", "--csv", "--reference-pattern", `ORD-(\d+)`}, 0, ",1004,reversal,settled,out,60.00,EUR,"},
		{[]string{statements + "payments.csv", "--as", "payments"}, 0, "Totals of 5 payments"},
		{[]string{keys, "--source", "ledger/keys", "--csv"}, 0, "2,7,k1,in_progress,2026-03-02T11:00:00+01:00"},
		{[]string{unbalanced, "--format", "mt940", "--csv"}, exitGap, ",A-1,debit,settled,in,1.00,EUR,"},
		{[]string{unbalanced, "--source", "sepa/bank"}, exitGap, `nothing on account "999"`},
		{[]string{unbalanced, "--source", "sepa/bank", "--account", "1"}, exitGap, "wrong.sta, row 5: closing balance"},
		{[]string{unmapped}, exitGap, `reference: "Merchant Reference"`},
		{[]string{filepath.Join(folder, "absent.csv")}, exitGap, "absent.csv"},
		{[]string{folder}, exitGap, folder},
		{[]string{}, exitUsage, "takes one file"},
		{[]string{keys, "--format", "swift"}, exitUsage, "is not one of"},
		{[]string{keys, "--source", "sepa/nobody"}, exitUsage, "no such source"},
		{[]string{keys, "--csv", "--json"}, exitUsage, "not both"},
		{[]string{keys, "--as", "orders"}, exitUsage, "--as"},
		{[]string{keys, "--timezone", "Mars/Olympus"}, exitUsage, "--timezone"},
	} {
		var out strings.Builder
		cmd := newInspectCommand(configured)
		cmd.SilenceUsage = true
		cmd.SetOut(&out)
		cmd.SetErr(&out)
		cmd.SetArgs(c.args)
		status := 0
		if err := cmd.ExecuteContext(t.Context()); err != nil {
			status = exitStatus(err)
		}
		if status != c.status || !strings.Contains(out.String(), c.want) {
			t.Errorf("%q: status %d, want %d and %q in:\n%s", c.args, status, c.status, c.want, out.String())
		}
	}
}
