package policy

import (
	"encoding/json"
	"strconv"
)

// Status says whether a policy or a package is in force. In JSON it is the
// boolean "active". The zero value is Active, so that leaving it out never
// switches a cap off.
type Status uint8

// The two statuses.
const (
	Active Status = iota
	Paused
)

// StatusOf turns the boolean "active" into a Status.
func StatusOf(active bool) Status {
	if active {
		return Active
	}
	return Paused
}

// String gives "active" or "paused".
func (s Status) String() string {
	if s == Active {
		return "active"
	}
	return "paused"
}

// MarshalJSON writes true for Active.
func (s Status) MarshalJSON() ([]byte, error) { return strconv.AppendBool(nil, s == Active), nil }

// UnmarshalJSON reads a boolean. Null is Active.
func (s *Status) UnmarshalJSON(data []byte) error {
	active := true
	err := json.Unmarshal(data, &active)
	*s = StatusOf(active)
	return err
}
