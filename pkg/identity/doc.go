// Package identity turns a user's identity tokens into the keys that Capline
// stores.
//
// A [Token] is what an identity provider issued, such as a RampID or a mobile
// advertising id, in the fixed size of its [Type]. A [Key] is a hash of a
// token. It is the key that the adcp-go identity agent looks up, and the only
// form that leaves ingest. A [Set] is the keys that arrived on one impression.
//
// [Resolver.Keys] is the one way from tokens to keys. [Type.TokenFrom] reads a
// token that a person or a request gives as text, or says why it is no identity.
// [Resolver.Lookup] finds the keys of an identity that an operator names.
package identity
