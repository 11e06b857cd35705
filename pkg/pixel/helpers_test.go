package pixel_test

import (
	"errors"
	"net/url"
	"strings"
	"time"

	"example.com/capline/internal/testing/must"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/event"
	"example.com/capline/pkg/identity"
	"example.com/capline/pkg/pixel"
	"example.com/capline/pkg/tmpx"
)

var (
	now        = time.Now()
	key        = must.Get(tmpx.GenerateKey("k1", now))
	signatures = pixel.Signatures{Secret: "the present secret"}
	pkg        = catalog.Ref{Seller: "https://ads.example/agent", ID: "summer:1"}
	rampID     = must.Get(identity.ParseToken("rampid:abc"))
	id5        = must.Get(identity.ParseToken("id5:def"))
	token      = seal(now, rampID, id5)
	longToken  = seal(now, rampID, id5, must.Get(identity.ParseToken("uid2:a")), must.Get(identity.ParseToken("rampid_derived:b")))
)

func seal(created time.Time, identities ...identity.Token) string {
	return must.Get(key.Seal(tmpx.NewPlaintext(created, "US", identities...)))
}

type keySource struct{ set *tmpx.KeySet }

func (k *keySource) Keys() *tmpx.KeySet { return k.set }

func newReader(config pixel.Config, signatures pixel.Signatures) *pixel.Reader {
	return must.Get(pixel.NewReader(config, signatures, &keySource{must.Get(tmpx.NewKeySet(key))}))
}

// fill puts real values into a URL's placeholders.
var fill = strings.NewReplacer(
	"CONTEXT", "seller="+url.QueryEscape(string(pkg.Seller))+"&pkg=summer%3A1&sig="+signatures.Sign(pkg),
	"SELLER", url.QueryEscape(string(pkg.Seller)),
	"WILDCARD", signatures.Sign(catalog.Ref{Seller: pkg.Seller, ID: pixel.AnyPackage}),
	"SIG", signatures.Sign(pkg),
	"TOKEN", token, "SLOT1", longToken[:255], "SLOT2", longToken[255:],
).Replace

func read(r *pixel.Reader, url string) (event.Exposure, error) {
	values, err := pixel.ParseURL(url)
	if err != nil {
		return event.Exposure{}, err
	}
	return r.Exposure(values, now)
}

func reasonOf(err error) event.Reason {
	if rejection, ok := errors.AsType[*event.Rejection](err); ok {
		return rejection.Reason
	}
	return ""
}
