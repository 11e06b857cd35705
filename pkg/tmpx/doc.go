// Package tmpx seals and opens AdCP's TMPX exposure tokens.
//
// Identity Match seals a user's identities into a token with the buyer's public
// [Key]. The token travels through the ad server to the pixel, where a [KeySet]
// of private keys opens it to a [Plaintext]. Nobody between can read it.
//
// A token is "<kid>.<base64url>". The encryption is HPKE (RFC 9180) in base
// mode, with X25519, HKDF-SHA256 and ChaCha20-Poly1305. Base mode does not
// authenticate the sender: anyone who has the public key can seal a token.
//
// Keys are kept as JWK Sets. A [Keyring] follows such a file as it changes.
package tmpx
