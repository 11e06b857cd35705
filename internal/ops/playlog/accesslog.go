package playlog

import (
	"regexp"
	"strconv"
	"strings"

	"example.com/capline/pkg/pixel"
)

// This file cuts the lines of access logs that have no header into cells.

// logFields names the cells of such a line. The details tell two requests of one second apart.
var logFields = []string{"time", "request", "status", "purpose", "client", "details"}

// logCells returns the cells of a line, or nil if it is in none of the formats.
func logCells(text string) []string {
	if cells := commonLogCells(text); cells != nil {
		return cells
	}
	return loadBalancerCells(text)
}

// commonLogCells reads the common and combined formats of nginx and Apache, with anything before or after them:
//
//	192.0.2.1 - - [31/Jan/2027:09:30:00 +0100] "GET /imp?… HTTP/1.1" 502 157 "-" "Mozilla/5.0"
func commonLogCells(text string) []string {
	head, text, _ := strings.Cut(text, `] "`)
	request, rest, ok := cutRequest(text)
	opens := strings.LastIndexByte(head, '[')
	status, details, _ := strings.Cut(rest, " ")
	if !ok || opens < 0 || len(status) != 3 || !isDigits(status) {
		return nil
	}
	// What stands before the client is a virtual host, or was added by whatever collected the line.
	var client, purpose string
	if before := strings.Fields(head[:opens]); len(before) > 0 {
		client = before[max(0, len(before)-3)]
	}
	// A format that logs Sec-Purpose adds it as a field in quotes.
	if start := strings.LastIndex(details, `"pre`); start >= 0 {
		if word, _, _ := strings.Cut(details[start+1:], `"`); !strings.Contains(word, "/") { // Not a user agent.
			purpose = word
		}
	}
	return []string{head[opens+1:], request, status, purpose, client, details}
}

// loadBalancerCells reads the format of AWS's Application Load Balancer, and of the Classic one, which lacks the first field:
//
//	https 2027-01-31T08:30:00.186641Z app/px/50dc 192.0.2.1:2817 - -1 -1 -1 503 - 34 366 "GET https://px.example:443/imp?… HTTP/1.1" …
func loadBalancerCells(text string) []string {
	const time, client, ownStatus, targetStatus, fieldsFromTime = 0, 2, 7, 8, 11
	head, text, _ := strings.Cut(text, ` "`)
	request, details, ok := cutRequest(text)
	fields := strings.Fields(head)
	if !ok || len(fields) < fieldsFromTime {
		return nil
	}
	if fields = fields[len(fields)-fieldsFromTime:]; !startsLikeTime(fields[time]) || !strings.HasSuffix(fields[time], "Z") {
		return nil
	}
	status := fields[ownStatus]
	if strings.HasPrefix(status, "2") {
		status = fields[targetStatus] // It is "-" for a fixed response, which ingest never saw.
	}
	return []string{fields[time], request, status, "", fields[client], details}
}

// cutRequest cuts text at the quote that closes its request, and undoes the
// request's escapes: nginx writes \x22, and Apache \" and \xc3.
func cutRequest(text string) (request, rest string, ok bool) {
	request, rest, ok = strings.Cut(text, `" `)
	if !strings.Contains(request, `\`) {
		return request, rest, ok
	}
	// With an escape that none of them writes, the backslashes are the URL's own.
	if quoted, err := strconv.QuotedPrefix(`"` + text); err == nil {
		request, _ = strconv.Unquote(quoted) // QuotedPrefix has checked it.
		rest, ok = strings.CutPrefix(text[len(quoted)-1:], " ")
	}
	return request, rest, ok
}

// errorLine matches a line of nginx's error log. A container writes both logs to one
// stream, and the error of a 502 quotes the request that the access log has too.
var errorLine = regexp.MustCompile(`^(\S+ ){0,3}\d{4}/\d\d/\d\d [\d:]{8} \[\w+\] \d+#\d+: `)

// logRow returns the row of a line of an access log, or false for a server's remark.
func (f *file) logRow(l line, text string) (row, bool) {
	cells := logCells(text)
	switch {
	case cells != nil && l.unended && strings.Count(strings.ReplaceAll(text, `\"`, ""), `"`)%2 == 1:
		return row{line: l.number, err: refuse(MalformedRow, "the file ends in this line, inside quotes: it may be cut short")}, true
	case cells != nil:
		return row{line: l.number, headings: f.logHeadings, cells: cells}, true
	case errorLine.MatchString(text) || !strings.Contains(text, pixel.Path) && !sealedToken.MatchString(text):
		f.skipped++
		return row{}, false
	}
	return row{line: l.number, err: refuse(MalformedRow, "the line holds a pixel, but is cut short or is not in the log's format")}, true
}
