package main

import (
	_ "embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

//go:embed duckdb.sql
var duckDBScript string

// compareWithDuckDB runs the day as a SQL script, whose actions must be right too.
func (s *site) compareWithDuckDB(ours result) error {
	shell, missing := exec.LookPath(s.duckdb)
	if missing != nil {
		s.printRow("The same day in DuckDB", result{}, "not measured: put `duckdb` on PATH or in $DUCKDB")
		return nil
	}
	shell, err := filepath.Abs(shell)
	if err != nil {
		return err
	}
	version, err := s.program(shell, "--version").Output()
	if err != nil {
		return err
	}
	const storeName = "history.duckdb"
	theirs, err := median(s.runs, func() (r result, err error) {
		if err := removeAll(s.path(storeName)); err != nil {
			return r, err
		}
		cmd := s.program(shell, "-bail", storeName)
		cmd.Stdin = strings.NewReader(strings.ReplaceAll(duckDBScript, "{date}", s.Date(0)))
		if r, err = measure(cmd); err == nil {
			r.storeBytes, err = sizeOf(s.path(storeName))
		}
		return r, err
	})
	if err != nil {
		return err
	}
	actions, err := os.Open(s.path("duckdb-actions.csv"))
	if err != nil {
		return err
	}
	defer actions.Close()
	if err := s.CheckActions(actions); err != nil {
		return fmt.Errorf("DuckDB: %w", err)
	}
	number, _, _ := strings.Cut(strings.TrimSpace(string(version)), " ")
	s.printRow("The same day in DuckDB "+number, theirs, theirs.against(ours, "ours"),
		fmt.Sprintf("%.1fx the memory", float64(theirs.peakBytes)/float64(ours.peakBytes)))
	return nil
}
