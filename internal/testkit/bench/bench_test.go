package main

import (
	"os"
	"strings"
	"testing"

	"reconcile/internal/testkit/clitest"
)

func TestScenariosRunAndLeaveNothingBehind(t *testing.T) {
	dir, table := t.TempDir(), &strings.Builder{}
	args := []string{"-bin", clitest.Binary(t), "-dir", dir, "-scale", "0.0001", "-runs", "1", "-only", "mapped,wrong,commands"}
	if err := run(t.Context(), args, table); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"| A day of 1k |", "through a mapping", "brake tripped", "`audit verify`"} {
		if !strings.Contains(table.String(), want) {
			t.Errorf("the table lacks %q:\n%s", want, table)
		}
	}
	if left, err := os.ReadDir(dir); err != nil || len(left) > 0 {
		t.Errorf("left behind: %v, %v", left, err)
	}
}

func TestACommandThatFailsGivesNoFigure(t *testing.T) {
	table := &strings.Builder{}
	err := run(t.Context(), []string{"-bin", "absent", "-dir", t.TempDir(), "-only", "small"}, table)
	if err == nil || strings.Contains(table.String(), "A day of") {
		t.Errorf("error %v, and the table:\n%s", err, table)
	}
}
