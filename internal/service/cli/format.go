package cli

import (
	"regexp"
	"strings"

	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

// grouped writes 1200 as "1,200".
func grouped[N int | int64](n N) string { return english.Sprintf("%d", n) }

// percent writes a share, and never rounds a little down to nothing.
func percent(part, whole int64) string {
	switch share := 100 * float64(part) / float64(max(whole, 1)); {
	case part == 0:
		return "0%"
	case share < 0.1:
		return "<0.1%"
	default:
		return english.Sprintf("%.1f%%", share)
	}
}

var english = message.NewPrinter(language.English)

// counted writes "1 policy" or "1,200 policies".
func counted[N int | int64](n N, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return english.Sprintf("%d %s", n, many)
}

var plainWord = regexp.MustCompile(`^[\w./:=@-]+$`)

// shellWord quotes text so that a POSIX shell reads it as one word.
func shellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

// bar draws n against the largest of its kind, in eighths of a column. Only zero has no bar.
func bar(n, most int64) string {
	const width = 24
	most = max(most, 1)
	eighths := int((n*width*8 + most - 1) / most)
	return strings.Repeat("█", eighths/8) + []string{"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"}[eighths%8]
}
