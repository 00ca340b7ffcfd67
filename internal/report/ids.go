package report

import (
	"bufio"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"

	"github.com/gocarina/gocsv"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"reconcile/reconcile"
)

var (
	actionID = regexp.MustCompile(`^act_[0-9a-f]{24}$`)
	lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")
	idHeader = regexp.MustCompile(`(?i)(^|[,;\t])[ "]*action[_ -]?id[ "]*([,;\t]|\r?\n?$)`)
)

// ActionIDs reads the action_id column of a report, as a spreadsheet may have
// saved it again. Nothing else in the file counts, so editing it changes no action.
func ActionIDs(path string) ([]string, error) {
	data, err := os.ReadFile(path)
	if err == nil {
		data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	}
	if err != nil {
		return nil, err
	}
	ids, row, err := readIDs(bufio.NewReader(strings.NewReader(lineEnds.Replace(string(data)))))
	if err != nil {
		return nil, &reconcile.InputError{File: path, Row: row, Column: "action_id", Cause: err}
	}
	return ids, nil
}

func readIDs(text *bufio.Reader) (ids []string, row int, err error) {
	var header string
	var separators []string
	titleRows := -1
	for ; separators == nil; titleRows++ {
		if header, _ = text.ReadString('\n'); header == "" { // the text is in memory, so it can only end
			return nil, 0, errors.New("no row has this heading; save the report as CSV")
		}
		separators = idHeader.FindStringSubmatch(header)
	}
	cells := csv.NewReader(io.MultiReader(strings.NewReader(idHeader.ReplaceAllString(header, "${1}action_id${2}")), text))
	cells.Comma, cells.FieldsPerRecord = rune((strings.Trim(separators[1]+separators[2], "\r\n") + ",")[0]), -1
	cells.TrimLeadingSpace = cells.Comma != '\t'
	type idRow struct {
		IDs string `csv:"action_id"`
	}
	rows, err := gocsv.NewUnmarshaller(cells, idRow{})
	for err == nil {
		var value any
		if value, err = rows.Read(); err != nil {
			break
		}
		for id := range strings.FieldsSeq(strings.ToLower(value.(idRow).IDs)) {
			if actionID.MatchString(id) {
				ids = append(ids, id)
			} else if id != "action_id" { // a heading may be repeated
				row, _ = cells.FieldPos(0)
				return nil, titleRows + row, fmt.Errorf("%s is not an action's id", reconcile.Quote(id))
			}
		}
	}
	if malformed, ok := errors.AsType[*csv.ParseError](err); ok {
		return nil, titleRows + malformed.Line, malformed.Err
	} else if !errors.Is(err, io.EOF) {
		return nil, 0, err
	}
	return ids, 0, nil
}
