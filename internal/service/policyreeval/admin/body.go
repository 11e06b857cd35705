package admin

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"reflect"
	"strconv"
	"strings"
	"time"

	strict "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"example.com/capline/internal/ops/catalogfile"
	"example.com/capline/internal/support/jsonfield"
	"example.com/capline/pkg/api"
	"example.com/capline/pkg/policy"
)

// Limits of a request's body, in bytes.
const (
	MaxBody        = 256 << 10
	MaxCatalogBody = catalogfile.MaxSize
)

// decode reads a request's body. A field that T lacks, or has in another case,
// is an error, and so is one that is given twice.
func decode[T any](r *request) (T, error) { return decodeUpTo[T](r, MaxBody) }

func decodeUpTo[T any](r *request, limit int64) (body T, err error) {
	tooLarge := &api.Error{Status: http.StatusRequestEntityTooLarge, Problem: api.Problem{Message: fmt.Sprintf("the body is larger than %d bytes", limit)}}
	if r.ContentLength > limit {
		return body, tooLarge
	}
	// Not the server's ReadTimeout, which would also end long work. A test's recorder has no deadlines.
	connection := http.NewResponseController(r.w)
	_ = connection.SetReadDeadline(time.Now().Add(time.Minute))
	text := transform.NewReader(http.MaxBytesReader(r.w, r.Body, limit), unicode.BOMOverride(transform.Nop))
	err = strict.UnmarshalRead(text, &body, strict.RejectUnknownMembers(true))
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return body, tooLarge
	}
	if err != nil {
		return body, explainJSON(err)
	}
	_ = connection.SetReadDeadline(time.Time{})
	return body, nil
}

func explainJSON(err error) *api.Error {
	if wrong, ok := errors.AsType[*strict.SemanticError](err); ok {
		return invalid(fieldAt(wrong.JSONPointer), "%s", expectation(wrong))
	}
	broken, ok := errors.AsType[*jsontext.SyntacticError](err)
	switch {
	case !ok:
		return invalid("", "the body cannot be read: %v", err)
	case errors.Is(err, jsontext.ErrDuplicateName):
		return invalid(fieldAt(broken.JSONPointer), "is given twice")
	case errors.Is(err, io.ErrUnexpectedEOF) && broken.ByteOffset == 0:
		return invalid("", "the body is empty: send a JSON object")
	}
	return invalid(fieldAt(broken.JSONPointer), "the body is not JSON at byte %d: %v", broken.ByteOffset, broken.Err)
}

// expectation says what a field must be, without the names of Go's types.
func expectation(wrong *strict.SemanticError) string {
	if errors.Is(wrong.Err, strict.ErrUnknownName) {
		return "is not a field; the fields here are " + strings.Join(jsonfield.Names(wrong.GoType), ", ")
	}
	t := wrong.GoType
	switch {
	case errors.Is(wrong.Err, errEmptyItems):
		return wrong.Err.Error()
	case t == reflect.TypeFor[time.Time]():
		return "must be a time in RFC 3339, such as 2027-03-01T00:00:00Z"
	case t == reflect.TypeFor[policy.Status](), t.Kind() == reflect.Bool:
		return "must be true or false"
	case t.Kind() == reflect.Int, t.Kind() == reflect.Int64:
		return "must be a whole number"
	case wrong.JSONKind == '"' && wrong.Err != nil:
		return wrong.Err.Error()
	case t.Kind() == reflect.Slice:
		return "must be a list"
	case t.Kind() == reflect.Struct && wrong.JSONPointer == "":
		return "the body must be a JSON object"
	case t.Kind() == reflect.Struct && len(jsonfield.Names(t)) > 0:
		return "must be an object with " + strings.Join(jsonfield.Names(t), ", ")
	}
	return "must be a string"
}

// fieldAt writes /packages/3/fcap_keys as packages[3].fcap_keys.
func fieldAt(pointer jsontext.Pointer) string {
	var path strings.Builder
	for token := range pointer.Tokens() {
		if _, err := strconv.Atoi(token); err == nil {
			path.WriteString("[" + token + "]")
		} else {
			path.WriteString("." + token)
		}
	}
	return strings.TrimPrefix(path.String(), ".")
}
