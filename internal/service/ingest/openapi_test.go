package ingest_test

import (
	"testing"

	"example.com/capline/internal/service/ingest"
	"example.com/capline/internal/testing/apispec"
	"example.com/capline/pkg/pixel"
)

func TestAnswersAreThoseOfTheOpenAPIDocument(t *testing.T) {
	t.Parallel()
	e, spec := start(t, ingest.Config{}), apispec.Load(t, "../../../schemas/openapi/pixel.yaml")
	conforms := func(method string, r reply) {
		if err := spec.CheckResponse(method, pixel.Path, r.Response, []byte(r.body)); err != nil {
			t.Errorf("%s, %v: %v", method, r, err)
		}
	}
	for _, c := range requests() {
		if c.method != "PUT" {
			conforms(c.method, e.send(c.method, c.target, c.header, c.body))
		}
	}
	for _, target := range []string{"/imp", "/imp?seller=..", "/imp?seller=a", tag, tag + "&tmpx=x", tag + "&tmpx2=x", tag + "&tmpx=" + token[:103]} {
		conforms("GET", e.get(target))
	}
	_, release := e.holdProduces()
	defer release()
	conforms("GET", e.get(tag+"&imp_id=1"))
}
