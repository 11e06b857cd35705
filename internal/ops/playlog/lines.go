package playlog

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxRowSize is the most bytes in a row. Ad servers' widest exports have about 10 kB.
const MaxRowSize = 1 << 20

// line is one line of a file, without its line break.
type line struct {
	number int64
	text   string
	// tooLong says that the line has more than MaxRowSize bytes. Its text is dropped.
	tooLong bool
	// unended says that the file stops in this line, with no line break.
	unended bool
}

// lines reads a file line by line, and can look ahead.
type lines struct {
	scanner *bufio.Scanner
	ahead   []line
	// scanned describes the scanner's last line, and dropping the one that it is in.
	scanned  line
	dropping bool
	// searched is how many bytes of that line are known to hold no line break.
	searched int
}

// untilDone returns a reader that fails as soon as ctx ends, even in a read that waits for input. ctx must end.
func untilDone(ctx context.Context, source io.Reader) io.Reader {
	reader, writer := io.Pipe()
	context.AfterFunc(ctx, func() { writer.CloseWithError(context.Cause(ctx)) })
	go func() {
		_, err := io.Copy(writer, source)
		writer.CloseWithError(err)
	}()
	return reader
}

func openLines(ctx context.Context, file io.Reader, charset encoding.Encoding) (*lines, error) {
	const bufferSize = 64 << 10
	buffered := bufio.NewReaderSize(untilDone(ctx, file), bufferSize)
	file = buffered
	switch start, err := buffered.Peek(4); {
	case err != nil && !errors.Is(err, io.EOF):
		return nil, err
	case bytes.HasPrefix(start, []byte("\x1f\x8b")):
		if file, err = gzip.NewReader(file); err != nil {
			return nil, fmt.Errorf("the gzip file is damaged: %w", err)
		}
		file = untilDone(ctx, file) // One buffer can unpack to 64 MB.
	case bytes.Equal(start, []byte("PK\x03\x04")), bytes.Equal(start, []byte("\xd0\xcf\x11\xe0")):
		return nil, errors.New("this is a workbook or a zip archive: save or unpack it as CSV")
	}
	l := &lines{scanner: bufio.NewScanner(transform.NewReader(file, unicode.BOMOverride(charset.NewDecoder())))}
	l.scanner.Buffer(make([]byte, bufferSize), 2*MaxRowSize)
	l.scanner.Split(l.split)
	return l, nil
}

// split ends a line at LF, CRLF or a lone CR.
func (l *lines) split(data []byte, atEOF bool) (advance int, token []byte, err error) {
	end := bytes.IndexAny(data[l.searched:], "\r\n")
	if end >= 0 {
		end += l.searched
	}
	l.searched = 0
	switch {
	case end >= 0 && bytes.HasPrefix(data[end:], []byte("\r\n")):
		advance = end + 2
	case end >= 0 && (data[end] == '\n' || end+1 < len(data) || atEOF):
		advance = end + 1
	case atEOF && (len(data) > 0 || l.dropping):
		end, advance = len(data), len(data)
	case end < 0 && len(data) > MaxRowSize:
		l.dropping = true
		return len(data), nil, nil
	default:
		l.searched = max(0, len(data)-1) // The last byte may be the CR of a CRLF.
		return 0, nil, nil
	}
	l.scanned = line{number: l.scanned.number + 1, tooLong: l.dropping || end > MaxRowSize, unended: advance == end}
	l.dropping = false
	return advance, data[:end], nil
}

// peek returns the line that is n after the next one, if there is one.
func (l *lines) peek(n int) (line, bool) {
	for len(l.ahead) <= n {
		// What stands before a read error may be half a row, with half an id.
		if !l.scanner.Scan() || l.scanned.unended && l.scanner.Err() != nil {
			return line{}, false
		}
		next := l.scanned
		if !next.tooLong {
			next.text = l.scanner.Text()
		}
		l.ahead = append(l.ahead, next)
	}
	return l.ahead[n], true
}

func (l *lines) next() (line, bool) {
	next, ok := l.peek(0)
	if ok {
		l.drop(1)
	}
	return next, ok
}

// drop passes over lines that peek has returned.
func (l *lines) drop(n int) { l.ahead = l.ahead[:copy(l.ahead, l.ahead[n:])] }

// err says why the lines ended before the file did, if they did.
func (l *lines) err() error {
	err := l.scanner.Err()
	if err == nil {
		return nil
	}
	at := l.scanned.number
	if !l.scanned.unended {
		at++
	}
	var cut error
	if errors.Is(err, io.ErrUnexpectedEOF) {
		cut = errors.New("the gzip file is cut short: get it again")
	}
	return fmt.Errorf("line %d: %w", at, cmp.Or(cut, err))
}
