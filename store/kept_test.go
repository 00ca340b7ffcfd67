package store

import (
	"bytes"
	"compress/gzip"
	flags "flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"reconcile/internal/testkit/clitest"
	"reconcile/internal/testkit/pgtest"
)

var update = flags.Bool("update", false, "rewrite the kept stores of the latest format")

// keptFolder has a folder for each format, with the stores that it wrote.
const keptFolder = "../testdata/stores"

var keptNames = map[clitest.Store]string{clitest.SQLite: "sqlite.db.gz", clitest.Postgres: "postgres.sql.gz"}

// history is some nights whose store is kept, and what must follow from it.
type history struct {
	prefix, config string
	write, carryOn func(*testing.T, *clitest.Project)
}

var histories = []history{
	{"", clitest.Exports + "rails:\n" + clitest.Rail("upi", "settles_within_days: 2", "bank", "network"), writePlain, carryOnPlain},
	{"provider-", providerConfig, writeProvider, carryOnProvider},
	{"live-", liveConfig, writeLive, carryOnLive},
}

func writePlain(_ *testing.T, p *clitest.Project) {
	p.Day(1).
		Pay("MATCHED", "succeeded", "100.00").Line("upi", "L1", "MATCHED", "debit", "100.00").
		Pay("FAILED", "failed", "200.00").Line("upi", "L2", "FAILED", "debit", "200.00").
		Pay("PENDING", "pending", "300.00").Key("key-PENDING", "in_progress").Line("upi", "L3", "PENDING", "debit", "300.00").
		Line("upi", "L4", "UNKNOWN", "debit", "400.00").
		Pay("UNSETTLED", "succeeded", "500.00")
	p.Day(2).Pay("ORDERED", "succeeded", "600.00", "order_id=order-1").Line("upi", "L5", "ORDERED", "debit", "600.00").
		Key("STUCK", "in_progress")
	p.Day(3).Pay("WAITING", "pending", "700.00")
	for day := 1; day <= 3; day++ {
		p.Night(day)
	}
	p.OK("actions", "approve", "--finding", "unknown_debit", "--yes", "--by", "ops", "--note", "not ours")
}

// To rewrite the latest format's stores, until it is released:
//
//	go test ./store -run TestKeptStores -update
func TestKeptStores(t *testing.T) {
	latest := filepath.Join(keptFolder, fmt.Sprintf("format-%d", latestVersion))
	clitest.EachStore(t, func(t *testing.T, kind clitest.Store) {
		for _, h := range histories {
			name := h.prefix + keptNames[kind]
			if *update {
				keep(t, kind, h, filepath.Join(latest, name))
			}
			if _, err := os.Stat(filepath.Join(latest, name)); err != nil {
				t.Fatalf("no store of the latest format is kept; run this test with -update: %v", err)
			}
			for _, path := range got(filepath.Glob(filepath.Join(keptFolder, "*", name))).must(t) {
				t.Run(h.prefix+filepath.Base(filepath.Dir(path)), func(t *testing.T) { h.carryOn(t, restore(t, kind, h, path)) })
			}
		}
	})
}

// carryOnPlain, like the others, has none of the files that the store took in.
func carryOnPlain(t *testing.T, p *clitest.Project) {
	const brief = "reference kind state amount"
	got(p.Actions().Brief(brief), nil).want(t, []string{
		"FAILED reverse ready 200.00", "PENDING complete ready 300.00", "UNKNOWN reverse ready 400.00"})
	got(p.Mismatches().Brief("reference finding"), nil).want(t, []string{"UNSETTLED missing_settlement"})
	if story := p.OK("explain", "MATCHED"); !strings.Contains(story, "pay-MATCHED") || !strings.Contains(story, "L1") {
		t.Errorf("the archived payment is not recalled:\n%s", story)
	}
	p.OK("audit", "verify")
	got(p.List("audit", "list").Brief("verb note"), nil).want(t, []string{"approve not ours"})
	ids := p.Actions().Where("reference", "FAILED").Brief("action_id")

	p.Day(4).
		Line("upi", "L6", "MATCHED", "debit", "100.00").
		Line("upi", "L7", "FAILED", "reversal", "200.00").
		Line("upi", "L8", "WAITING", "debit", "700.00").
		Line("upi", "L9", "UNSETTLED", "debit", "500.00").
		Pay("REPEAT", "succeeded", "600.00", "order_id=order-1").Line("upi", "L10", "REPEAT", "debit", "600.00")
	p.Night(4)
	got(p.Actions().Brief(brief), nil).want(t, []string{
		"FAILED reverse settled 200.00", "MATCHED reverse scheduled 100.00", "PENDING complete ready 300.00", "REPEAT reverse held 600.00",
		"STUCK fail ready", "UNKNOWN reverse ready 400.00", "WAITING complete ready 700.00"})
	got(p.Mismatches().Brief("reference finding"), nil).want(t, []string{"MATCHED duplicate_debit", "REPEAT duplicate_payment"})
	got(p.Actions().Where("reference", "FAILED").Brief("action_id"), nil).want(t, ids)
}

func restore(t *testing.T, kind clitest.Store, h history, path string) *clitest.Project {
	t.Helper()
	packed := got(gzip.NewReader(bytes.NewReader(got(os.ReadFile(path)).must(t)))).must(t)
	content, p := string(got(io.ReadAll(packed)).must(t)), clitest.New(t, kind, h.config)
	if kind == clitest.Postgres {
		pgtest.Exec(t, p.Store, content)
	} else {
		p.Write(p.Store, content)
	}
	return p
}

// dumpNoise is comments, and what only psql or one version of the server understands.
var dumpNoise = regexp.MustCompile(`(?m)^(--|\\|SET ).*\n`)

func keep(t *testing.T, kind clitest.Store, h history, path string) {
	t.Helper()
	p := clitest.New(t, kind, h.config)
	h.write(t, p)
	var content []byte
	if kind == clitest.Postgres {
		dump := exec.Command(filepath.Join(got(pgtest.FindPostgreSQL()).must(t), "pg_dump"), "--schema=reconcile", "--column-inserts", "--no-owner", p.Store)
		content = dumpNoise.ReplaceAll(got(dump.Output()).must(t), nil)
	} else {
		content = []byte(p.Read(p.Store))
	}
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	_, err := packer.Write(content)
	must(t, err, packer.Close(), os.MkdirAll(filepath.Dir(path), 0o750), os.WriteFile(path, packed.Bytes(), 0o600))
}
