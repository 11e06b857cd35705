package pixel

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"slices"

	"example.com/capline/internal/support/blank"
	"example.com/capline/internal/support/setting"
	"example.com/capline/pkg/catalog"
)

// AnyPackage is the package id whose signature covers all of a seller's packages.
const AnyPackage catalog.PackageID = "*"

const signatureSize = 16

// Signatures says how a pixel's seller and package are signed and checked.
type Signatures struct {
	// Signs a pixel's seller and package.
	Secret string
	// Other secrets whose signatures are accepted too. For rotation.
	ExtraSecrets []string
	// Count pixels that have no sig. Anyone who sees a token can then move its impression to any package.
	AllowUnsigned bool
}

// Unsigned returns the Signatures of a source that is trusted as a whole, such
// as a play log.
func Unsigned() Signatures { return Signatures{AllowUnsigned: true} }

// Validate names the setting that is missing.
func (s Signatures) Validate() error {
	if blank.Trim(s.Secret) == "" && !s.AllowUnsigned {
		return fmt.Errorf("%s is not set: give it a long random value, or set %s=true", setting.PixelSecret, setting.AllowUnsigned)
	}
	return nil
}

// Sign returns the sig parameter for a package, or "" when there is no secret.
func (s Signatures) Sign(ref catalog.Ref) string {
	if secret := blank.Trim(s.Secret); secret != "" {
		return sign(secret, ref)
	}
	return ""
}

func sign(secret string, ref catalog.Ref) string {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write([]byte(string(ref.Seller) + "\n" + string(ref.ID)))
	return base64.RawURLEncoding.EncodeToString(mac.Sum(nil)[:signatureSize])
}

// secrets lists those that are set. A Secret made with echo ends in a newline,
// which is no part of it.
func (s Signatures) secrets() (secrets []string) {
	for _, secret := range append([]string{s.Secret}, s.ExtraSecrets...) {
		if secret = blank.Trim(secret); secret != "" {
			secrets = append(secrets, secret)
		}
	}
	return secrets
}

// signs reports whether sig is the signature of exactly ref.
func (s Signatures) signs(sig string, ref catalog.Ref) bool {
	return slices.ContainsFunc(s.secrets(), func(secret string) bool {
		return hmac.Equal([]byte(sig), []byte(sign(secret, ref)))
	})
}
