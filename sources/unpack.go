package sources

import (
	"archive/zip"
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/klauspost/compress/gzip"

	"reconcile/reconcile"
	"reconcile/sources/table"
)

const (
	gzipMagic = "\x1f\x8b"
	zipMagic  = "PK\x03\x04"
	headSize  = 1024
)

var errCutOff = errors.New("the archive is cut off")

// content is an unpacked file, whose first bytes can be looked at.
type content struct {
	*bufio.Reader
	head   string
	member string // how errors name it, if it is in a zip archive
}

func contentOf(stream io.Reader) (content, error) {
	buffered := bufio.NewReader(stream)
	head, err := buffered.Peek(headSize)
	if err != nil && !errors.Is(err, io.EOF) {
		return content{}, unreadable(err)
	}
	return content{Reader: buffered, head: string(head)}, nil
}

// unpack calls read with the file or, if its first bytes show an archive, with
// what that holds. A workbook is not an archive.
func unpack(in reconcile.Input, several bool, read func(content) error) error {
	file, err := contentOf(in.Stream)
	switch {
	case err != nil:
	case strings.HasPrefix(file.head, gzipMagic):
		err = unpackGzip(file, in.Size, read)
	case strings.HasPrefix(file.head, zipMagic):
		err = unpackZip(in, file, several, read)
	default:
		err = read(file)
	}
	return inFile(in.Name, err)
}

func unpackGzip(file content, size int64, read func(content) error) error {
	unpacked, err := gzip.NewReader(file)
	if err != nil {
		return unreadable(err)
	}
	return (&allowance{limit: table.UnpackedLimit(size)}).spend(unpacked, read)
}

func unpackZip(in reconcile.Input, file content, several bool, read func(content) error) error {
	if in.Random == nil {
		return unreadable(errors.New("a zip archive or workbook must be a file, not a stream"))
	}
	archive, err := zip.NewReader(in.Random, in.Size)
	if err != nil {
		return unreadable(fmt.Errorf("the archive or workbook is damaged or cut off: %w", err))
	}
	if slices.ContainsFunc(archive.File, func(f *zip.File) bool { return strings.EqualFold(f.Name, "[Content_Types].xml") }) {
		if in.Size > table.MaxWorkbook {
			return errLargeWorkbook()
		}
		return read(file)
	}
	members := slices.DeleteFunc(archive.File, func(f *zip.File) bool {
		return f.FileInfo().IsDir() || strings.HasPrefix(f.Name, "__MACOSX/") || strings.HasPrefix(path.Base(f.Name), ".")
	})
	if len(members) == 0 || len(members) > 1 && !several {
		return unreadable(fmt.Errorf("the archive holds %d files, not one table: unpack it", len(members)))
	}
	// Shorter names first, so that page 9 comes before page 10.
	slices.SortStableFunc(members, func(a, b *zip.File) int { return cmp.Or(len(a.Name)-len(b.Name), strings.Compare(a.Name, b.Name)) })
	room := &allowance{limit: table.UnpackedLimit(in.Size)}
	for _, member := range members {
		name := in.Name + ", member " + reconcile.Quote(member.Name)
		if err := unpackMember(member, room, func(file content) error { file.member = name; return read(file) }); err != nil {
			return inFile(name, err)
		}
	}
	return nil
}

func unpackMember(member *zip.File, room *allowance, read func(content) error) error {
	const encrypted = 1
	if member.Flags&encrypted != 0 {
		return unreadable(errors.New("the archive is encrypted: unpack it"))
	}
	unpacked, err := member.Open()
	if err != nil {
		return unreadable(err)
	}
	defer unpacked.Close()
	return room.spend(unpacked, read)
}

// allowance bounds what one archive unpacks to.
type allowance struct {
	source       io.Reader
	limit, spent int64
	err          error
}

func (a *allowance) spend(source io.Reader, read func(content) error) error {
	a.source = source
	file, err := contentOf(a)
	if err == nil {
		err = read(file)
	}
	if err == nil {
		// An archive's checksum is tested at its end, which a reader may not reach.
		_, err = io.Copy(io.Discard, file)
	}
	if a.err != nil { // whatever the reader made of it
		return unreadable(a.err)
	}
	return err
}

func (a *allowance) Read(p []byte) (int, error) {
	n, err := a.source.Read(p)
	if a.spent += int64(n); a.spent > a.limit {
		n, err = 0, fmt.Errorf("the archive unpacks to more than its limit of %d MiB", a.limit>>20)
	}
	if err != nil && !errors.Is(err, io.EOF) {
		a.err = err
	}
	return n, err
}

func readWorkbook(file content, sheet string, read func(table.Rows) error) error {
	var data bytes.Buffer
	if _, err := data.ReadFrom(io.LimitReader(file, table.MaxWorkbook+1)); err != nil {
		return unreadable(err)
	}
	if data.Len() > table.MaxWorkbook {
		return errLargeWorkbook()
	}
	workbook, err := table.OpenWorkbook(data.Bytes(), sheet)
	if err != nil {
		return unreadable(err)
	}
	defer workbook.Close()
	return read(workbook)
}

func errLargeWorkbook() error {
	return unreadable(fmt.Errorf("the workbook is past the limit of %d MiB: export it as CSV", table.MaxWorkbook>>20))
}
