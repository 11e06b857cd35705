// Package absent recognises what ad servers, players and scripts write where they have no value.
package absent

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/google/uuid"

	"example.com/capline/internal/support/blank"
	"example.com/capline/internal/support/unescape"
)

// noValue is what scripts, players, databases and spreadsheets write when they
// have nothing, in lower case. VAST's -1 is "unknown" and its -2 is "withheld".
// The last few are macros that lost their brackets.
var noValue = map[string]bool{
	"undefined": true, "null": true, "(null)": true, "nil": true, "none": true, "(none)": true, "nan": true,
	"true": true, "false": true, "unknown": true, "empty": true, "(empty)": true, "(blank)": true, "(not set)": true,
	"-1": true, "-2": true, "-1.0": true, "-2.0": true, "-": true, "--": true, "–": true, "—": true,
	"n/a": true, "na": true, "n.a.": true, `\n`: true, `\\n`: true,
	"#n/a": true, "#nv": true, "#name": true, "#null!": true, "#ref!": true, "#value!": true,
	"nat": true, "missing": true, "blank": true, "void": true, "unset": true, "not set": true, "notset": true, "not_set": true,
	"no value": true, "(no value)": true, "no id": true, "no_id": true, "not available": true, "unavailable": true,
	"(unknown)": true, "n.a": true, "n/d": true, "k.a.": true, "#na": true, "#n/a n/a": true, "tbd": true, `\0`: true,
	"impression_id": true, "package_id": true, "tmpx": true, "tmpx2": true, "cachebuster": true, "cachebusting": true,
}

// Words lists the words for "no value", in lower case.
func Words() []string { return slices.Sorted(maps.Keys(noValue)) }

// longestNoValue is the length of the longest word in noValue.
const longestNoValue = 13

const zeroUUID = "00000000-0000-0000-0000-000000000000"

// macro matches a value that is, or holds, a macro that nothing expanded.
var macro = regexp.MustCompile(`(?s)` + strings.Join([]string{
	`^[$#%@]?!?\{.*\}$`,       // {X}, {{x}}, ${X}, #{x}, $!{x}
	`^\$?\[.*\]$`,             // [X], [%x%], [object Object]
	`^<.*>$`,                  // <X>, <%= x %>, <nil>
	`^\$\(.*\)$`,              // $(X)
	`^\(\(.*\)\)$`,            // ((x))
	`^%%|^%.*%$`,              // %%X%%, %X%
	`^%[a-z][^!]*!|^%[a-z]$`,  // Campaign Manager's %eaid!, %pkey=! and %n
	`^#.*#$`,                  // ##X##, #X#
	`^\$.*\$$`,                // $X$, $$X$$
	`^\$!?[A-Za-z_][\w.]*$`,   // $X
	`^@.*@$`,                  // @X@, @@X@@
	`^~.*~$`,                  // ~X~
	`^\*.*\*$`,                // *|X|*, **X**
	`^__.{0,60}__$`,           // __X__; a token is longer
	`^[_!|^(][A-Z_]+[_!|^)]$`, // _X_, !X!, |X|, ^X^, (X)
	`^\$?[{[][A-Z_]+$`,        // {X, cut short
	`^[A-Z_-]+_HERE$`,         // INSERT_ID_HERE
	// Inside other text, only what cannot be part of a real id.
	`\$\{|\{\{|%%\w[^%]*%%|%e[a-z]+!|\{[A-Z_]{3,}\}|\[[A-Z_]{3,}\]|##\w+##|(^|[^\w.-])__[A-Z_]{3,}__`,
}, "|"))

// Is reports whether a value is empty, an unexpanded macro or a word for "no value", however it is quoted or escaped.
func Is(value string) bool {
	if IsPlain(value) {
		return isNoValueWord(value) || strings.HasSuffix(value, "_HERE") && macro.MatchString(value)
	}
	for range unescape.MaxLayers {
		value = blank.Trim(strings.Trim(blank.Trim(strings.ReplaceAll(value, "+", " ")), `"'?`))
		if value == "" || isNoValueWord(value) {
			return true
		}
		if macro.MatchString(value) {
			// Windows writes a UUID in braces.
			id, err := uuid.Parse(strings.Trim(value, "{}[]<>"))
			return err != nil || id == uuid.Nil
		}
		decoded := unescape.Percent(value)
		if decoded == value {
			break
		}
		value = decoded
	}
	return false
}

func isNoValueWord(value string) bool {
	if len(value) > longestNoValue {
		return value == zeroUUID
	}
	return noValue[strings.ToLower(value)]
}

// plainBytes are those of ids, tokens and most URLs. No macro consists of them
// alone unless it starts with an underscore, so such values skip the pattern.
var plainBytes = func() (set [256]bool) {
	for _, b := range []byte("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_.:/") {
		set[b] = true
	}
	return set
}()

// IsPlain reports whether a value can hold neither a macro nor an escape.
func IsPlain(value string) bool {
	for i := range len(value) {
		if !plainBytes[value[i]] {
			return false
		}
	}
	return value != "" && !strings.HasPrefix(value, "_")
}
