package pixel

import "example.com/capline/internal/support/absent"

// Absent reports whether a value stands for no value: it is empty, an
// unexpanded macro in any ad server's syntax, or a word such as "undefined" or
// "NULL". It sees through quotes, whitespace, percent-encoding, and the "?" with
// which ad servers end a tag.
//
// In doubt it says absent. Taking a macro for an id would make all of a
// seller's impressions one, and no cap would fire; the opposite mistake only
// lets a retry count twice.
func Absent(value string) bool { return absent.Is(value) }
