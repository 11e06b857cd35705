// Package textfile reads the small files that settings name: keys, certificates and tokens.
package textfile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"regexp"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxSize is Kubernetes' limit for a Secret.
const maxSize = 1 << 20

// contents matches what a key or a token has and a path hardly does: JSON, PEM, or a long run of base64.
var contents = regexp.MustCompile(`[{\n]|-----|[^/\\]{100}`)

// Read returns a file's text as UTF-8, without a byte-order mark. Its errors
// leave out a path that looks like the secret itself, given by mistake.
func Read(path string) ([]byte, error) {
	file, err := os.Open(path)
	if failure, ok := errors.AsType[*fs.PathError](err); ok && contents.MatchString(path) {
		return nil, fmt.Errorf("give the path of a file, not its contents: %w", failure.Err)
	}
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), maxSize+1))
	if len(text) > maxSize {
		return nil, fmt.Errorf("%s is larger than %d bytes", path, maxSize)
	}
	return text, err
}
