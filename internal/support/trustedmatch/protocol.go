// Package trustedmatch holds the messages of AdCP's Identity Match, for its server and its clients.
package trustedmatch

import (
	"encoding/json"

	"example.com/capline/pkg/catalog"
)

// The values of a message's "type".
const (
	RequestType  = "identity_match_request"
	ResponseType = "identity_match_response"
	ErrorType    = "error"
)

// Request is AdCP's IdentityMatchRequest. Fields that it lacks are ignored.
type Request struct {
	Type       string     `json:"type"`
	RequestID  string     `json:"request_id"`
	Seller     string     `json:"seller_agent_url"`
	Identities []Identity `json:"identities"`
	// PackageIDs is nil to ask about all of the seller's packages.
	PackageIDs []catalog.PackageID `json:"package_ids,omitzero"`
	// Consent stays as it was sent, because a router's signature covers it.
	Consent     json.RawMessage `json:"consent,omitempty"`
	Credentials []Credential    `json:"sealed_credentials,omitempty"`
}

// Identity is one of a user's tokens, as text.
type Identity struct {
	Type  string `json:"uid_type"`
	Token string `json:"user_token"`
	// Attestation is not verified, and so counts as absent. A signature covers it.
	Attestation json.RawMessage `json:"attestation,omitempty"`
}

// Credential is a sealed credential. It is not opened. A signature covers it.
type Credential struct {
	Audience string `json:"audience_kid"`
	Payload  string `json:"payload"`
}

// Response is AdCP's IdentityMatchResponse, from a provider to a router.
type Response struct {
	Type string `json:"type"`
	// Status is "completed". The schema requires it through AdCP's envelope.
	Status      string              `json:"status"`
	RequestID   string              `json:"request_id"`
	Eligible    []catalog.PackageID `json:"eligible_package_ids"`
	ServeWindow int                 `json:"serve_window_sec"`
	Chunks      []Chunk             `json:"tmpx_chunks,omitempty"`
}

// Chunk is the part of a token that one macro slot carries.
type Chunk struct {
	Slot  string `json:"slot_id"`
	Value string `json:"value"`
}

// Code is the kind of an Error.
type Code string

// The codes that this provider uses.
const (
	InvalidRequest      Code = "invalid_request"
	ProviderUnavailable Code = "provider_unavailable"
)

// Error is AdCP's error response.
type Error struct {
	Type      string `json:"type"`
	RequestID string `json:"request_id"`
	Code      Code   `json:"code"`
	Message   string `json:"message"`
}

func (e *Error) Error() string { return string(e.Code) + ": " + e.Message }

// Fail returns the error response to the request.
func (r *Request) Fail(code Code, message string) *Error {
	return &Error{ErrorType, r.RequestID, code, message}
}
