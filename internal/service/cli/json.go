package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
)

// show writes a result: as JSON with --json, and otherwise through forPeople.
func show[T any](term *Terminal, result T, forPeople func()) error {
	if term.JSON {
		return showJSON(term, result)
	}
	forPeople()
	return nil
}

// showJSON writes a result that is a JSON document, with or without --json.
func showJSON[T any](term *Terminal, document T) error {
	text, err := jsonText(document, "  ")
	if err == nil {
		_, err = io.WriteString(term.Out, text+"\n")
	}
	return err
}

// jsonText also escapes what JSON allows raw and a terminal would obey. All of that has four hex digits.
func jsonText[T any](value T, indent string) (string, error) {
	var raw, safe strings.Builder
	encoder := json.NewEncoder(&raw)
	encoder.SetIndent("", indent)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	safe.Grow(raw.Len())
	for _, r := range strings.TrimSuffix(raw.String(), "\n") {
		if steers(r) {
			fmt.Fprintf(&safe, `\u%04x`, r)
		} else {
			safe.WriteRune(r)
		}
	}
	return safe.String(), err
}
