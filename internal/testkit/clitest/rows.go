package clitest

import (
	"encoding/csv"
	"slices"
	"strings"
)

// Row is a row of a listing or a report, by column.
type Row map[string]string

// Rows are a listing or a report.
type Rows []Row

// Where returns the rows that have this value in a column.
func (rows Rows) Where(column, value string) Rows {
	return slices.DeleteFunc(slices.Clone(rows), func(row Row) bool { return row[column] != value })
}

// Brief returns, sorted, each row's cells that are not empty in the named columns.
// Spaces separate both the names and the cells.
func (rows Rows) Brief(columns string) (lines []string) {
	for _, row := range rows {
		var cells []string
		for column := range strings.FieldsSeq(columns) {
			if row[column] != "" {
				cells = append(cells, row[column])
			}
		}
		lines = append(lines, strings.Join(cells, " "))
	}
	slices.Sort(lines)
	return lines
}

// List runs a listing with --csv.
func (p *Project) List(args ...string) Rows {
	p.t.Helper()
	return p.parse(p.OK(append(slices.Clone(args), "--csv")...))
}

// Actions lists the actions in every state.
func (p *Project) Actions(filters ...string) Rows {
	p.t.Helper()
	return p.List(append([]string{"actions", "list"}, filters...)...)
}

// Mismatches lists the open mismatches.
func (p *Project) Mismatches(filters ...string) Rows {
	p.t.Helper()
	return p.List(append([]string{"mismatches", "list"}, filters...)...)
}

// ReportFile returns the path of a day's report within the project.
func ReportFile(day int, name string) string { return "reports/" + Date(day) + "/" + name }

// Report reads a day's actions.csv or mismatches.csv.
func (p *Project) Report(day int, name string) Rows {
	p.t.Helper()
	return p.parse(p.Read(ReportFile(day, name)))
}

func (p *Project) parse(text string) (rows Rows) {
	p.t.Helper()
	records, err := csv.NewReader(strings.NewReader(strings.TrimPrefix(text, "\ufeff"))).ReadAll()
	must(p.t, err)
	if len(records) == 0 {
		p.t.Fatal("the CSV has no header")
	}
	for _, record := range records[1:] {
		row := Row{}
		for i, column := range records[0] {
			row[column] = record[i]
		}
		rows = append(rows, row)
	}
	return rows
}
