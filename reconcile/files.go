package reconcile

import (
	"cmp"
	"fmt"
	"slices"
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
	Proof   Proof
	Problem string // why it was refused
}

type fileIndex map[FileVersion]*File

// compare orders files by date and then by name, whenever they were read.
func (x fileIndex) compare(a, b FileVersion) int {
	if first, second := x[a], x[b]; a != b && first != nil && second != nil {
		return cmp.Or(cmp.Compare(first.Date, second.Date), cmp.Compare(first.Path, second.Path), cmp.Compare(a, b))
	}
	return cmp.Compare(a, b)
}

// inState returns a source's files that are in a state, in order.
func (x fileIndex) inState(source string, state FileState) (files []*File) {
	for _, file := range x {
		if file.Source == source && file.State == state {
			files = append(files, file)
		}
	}
	slices.SortFunc(files, func(a, b *File) int { return x.compare(a.Version, b.Version) })
	return files
}

func (x fileIndex) taken(source string) []*File { return x.inState(source, FileTaken) }

// locate says where a fact was read.
func (x fileIndex) locate(origin Origin, row int) string {
	switch file := x[origin.File]; {
	case file == nil:
		return "a file that is no longer listed"
	case file.Source == DatabaseSource:
		return "the ledger database"
	default:
		return fmt.Sprintf("%s row %d", file.Path, row)
	}
}

func (x fileIndex) pathOf(version FileVersion) string {
	if file := x[version]; file != nil {
		return file.Path
	}
	return ""
}
