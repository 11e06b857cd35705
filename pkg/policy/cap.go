package policy

// Cap says until when an identity is capped on a label.
type Cap struct {
	Label Label
	// Until is the Unix second at which the cap lifts.
	Until int64
}

// Raise adds c to caps, which hold each label once, with its latest expiry.
func Raise(caps []Cap, c Cap) []Cap {
	for i := range caps {
		if caps[i].Label == c.Label {
			caps[i].Until = max(caps[i].Until, c.Until)
			return caps
		}
	}
	return append(caps, c)
}
