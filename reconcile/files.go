package reconcile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// FileVersion names one reading of one file, within a rail. Every fact carries
// one, so that a file that changes can be taken out again.
type FileVersion uint32

// FileState says whether a file's facts count.
type FileState string

// A file counts whole or not at all.
const (
	FileTaken    FileState = "taken"
	FileReplaced FileState = "replaced" // by a later version
	FileRefused  FileState = "refused"
)

// The ledger's sources, as `files list` and `files waive` name them.
const (
	PaymentsSource = LedgerName + "/payments"
	KeysSource     = LedgerName + "/keys"
	DatabaseSource = LedgerName + "/database"
)

// RereadStamp, in place of a file's stamp, asks for it to be read again.
const RereadStamp = "reread"

// File is a file as one rail took it in. Each rail reads the ledger for itself.
type File struct {
	Rail    string
	Version FileVersion
	Source  string // RAIL/NAME
	Path    string
	Date    Date
	State   FileState
	TakenOn Date

	Stamp   string // size and times, to tell without reading that it has not changed
	SHA256  string
	Rows    int64 // payments, keys or lines read
	Kept    int64 // of those, remembered
	Ignored int64 // fees and the like, completed keys, other rails' payments
	// Of a ledger's rows on any rail: the payments, and those of them that name their key.
	Payments, PaymentsWithKey int64

	Proof   Proof
	Problem string // why it was refused
}

// Files are the files of one rail.
type Files map[FileVersion]*File

// Compare orders files by date and then by name, whenever they were read.
func (x Files) Compare(a, b FileVersion) int {
	if first, second := x[a], x[b]; a != b && first != nil && second != nil {
		return cmp.Or(cmp.Compare(first.Date, second.Date), cmp.Compare(first.Path, second.Path), cmp.Compare(a, b))
	}
	return cmp.Compare(a, b)
}

// InState returns a source's files that are in a state, in order.
func (x Files) InState(source string, state FileState) (files []*File) {
	for _, file := range x {
		if file.Source == source && file.State == state {
			files = append(files, file)
		}
	}
	slices.SortFunc(files, func(a, b *File) int { return x.Compare(a.Version, b.Version) })
	return files
}

// Taken returns a source's files that count, in order.
func (x Files) Taken(source string) []*File { return x.InState(source, FileTaken) }

// Locate says where a fact was read.
func (x Files) Locate(origin Origin, row int) string {
	switch file := x[origin.File]; {
	case file == nil:
		return "a file that is no longer listed"
	case file.Source == DatabaseSource:
		return "the ledger database"
	default:
		return fmt.Sprintf("%s row %d", file.Path, row)
	}
}

// Waiver is a person's word that a source had nothing to deliver on a date.
type Waiver struct {
	Source string // RAIL/NAME
	Date   Date
}

// Gap is evidence that should be there and is not. It stops its rail; a gap in
// the ledger stops all.
type Gap struct {
	Finding Finding `json:"finding"`
	Source  string  `json:"source"`
	Date    Date    `json:"date"`
	Path    string  `json:"path"`
	Detail  string  `json:"detail"`
}

// Rail returns the rail whose file it is, or NoRail for the ledger's.
func (g *Gap) Rail() string {
	if rail, _, _ := strings.Cut(g.Source, "/"); rail != LedgerName {
		return rail
	}
	return NoRail
}
