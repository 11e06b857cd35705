package playlog

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// This file says how many impressions a row is: by --where, its event and its count.

// MaxCount is the most impressions in one row.
const MaxCount = 1_000_000

// condition is the --where options of one column. A row must have one of the values.
type condition struct {
	heading heading
	spelled string
	values  []string
}

func newConditions(options []string, columns *columns) (conditions []condition, _ error) {
	for _, option := range options {
		name, value, found := strings.Cut(option, "=")
		h := columns.heading(name)
		if !found || h.name == "" || strings.HasSuffix(name, "!") {
			return nil, fmt.Errorf("--where %s: write a column, then = and the value to keep, as in what=shown", option)
		}
		i := slices.IndexFunc(conditions, func(c condition) bool { return c.heading == h })
		if i < 0 {
			i, conditions = len(conditions), append(conditions, condition{heading: h, spelled: name})
		}
		conditions[i].values = append(conditions[i].values, strings.TrimSpace(value))
	}
	return conditions, nil
}

// position finds the column by the name that was given, or else by another of its names. It is -1 if there is none.
func (c *condition) position(headings []heading) int {
	if i := slices.Index(headings, c.heading); i >= 0 || c.heading.column == other {
		return i
	}
	return positionsIn(headings)[c.heading.column]
}

// eventIsImpression has the words of VAST, the Open Measurement SDK and OpenRTB, folded. "View" and
// "play" are left out: they name the impression in some feeds, and a later event in others.
var eventIsImpression = func() map[string]bool {
	words := map[string]bool{"impression": true, "impressions": true, "imp": true, "impr": true}
	for word := range strings.FieldsSeq(`start firstquartile midpoint thirdquartile complete completed progress q1 q2 q3 q4
		loaded load creativeview mute unmute pause resume rewind skip skipped close closelinear
		expand collapse minimize playerexpand playercollapse fullscreen exitfullscreen
		acceptinvitation acceptinvitationlinear otheradinteraction interactivestart overlayviewduration notused
		viewable notviewable viewundetermined viewableimpression measurable verificationnotexecuted
		bufferstart bufferfinish volumechange playerstatechange geometrychange userinteraction sessionstart sessionfinish sessionerror
		click clicks clickthrough clicktracking conversion error request response bid nobid win loss`) {
		words[word] = false
	}
	return words
}()

// pick says why a row is left out by --where or by its event, if it is.
func (im *Importer) pick(r *row, v *values) (Omission, error) {
	judgeEvent := v.at.has(eventColumn)
	for _, c := range im.conditions {
		var cell string
		if i := c.position(r.headings); i >= 0 && i < len(r.cells) {
			cell = r.cells[i]
		}
		if !slices.ContainsFunc(c.values, func(value string) bool { return strings.EqualFold(value, cell) }) {
			return NotPicked, nil
		}
		judgeEvent = judgeEvent && c.heading.column != eventColumn
	}
	if !judgeEvent {
		return "", nil
	}
	word := fold(v.cell[eventColumn])
	for _, prefix := range [...]string{"video", "audio", "vast", "ad"} {
		word = strings.TrimPrefix(word, prefix)
	}
	switch isImpression, known := eventIsImpression[word]; {
	case !known:
		return "", refuse(UnknownEvent, "the event is %.60q, which may or may not be an impression: name those that are with --where event=WORD", withoutTokens(v.cell[eventColumn]))
	case !isImpression:
		return OtherEvent, nil
	}
	return "", nil
}

func (v *values) count() (int, error) {
	text := v.cell[countColumn]
	if text == "" && !v.at.has(countColumn) {
		return 1, nil
	}
	digits := text
	if m := decimal.FindStringSubmatch(text); m != nil && len(m[2]) != 3 && strings.Trim(m[2], "0") == "" {
		digits = m[1]
	} else if m == nil && thousands.MatchString(text) { // Not 1,200 or 1.200, which may each be a fraction.
		digits = fold(text)
	}
	n, err := strconv.Atoi(digits)
	if err != nil || n < 0 || n > MaxCount {
		return 0, refuse(BadCount, "count is %.40q, and must be a whole number from 0 to %d, with no comma or point between its thousands", withoutTokens(text), MaxCount)
	}
	return n, nil
}
