// Package apispec holds tests' HTTP exchanges to the OpenAPI documents in schemas/openapi.
package apispec

import (
	"context"
	"fmt"
	"net/http"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
)

// Spec is a valid OpenAPI document.
type Spec struct{ *openapi3.T }

func Load(t testing.TB, path string) Spec {
	t.Helper()
	document, err := openapi3.NewLoader().LoadFromFile(path)
	if err == nil {
		err = document.Validate(t.Context())
	}
	if err != nil {
		t.Fatal(err)
	}
	return Spec{document}
}

// CheckResponse says how a response departs from the document: in its status, its headers or its body.
func (s Spec) CheckResponse(method, path string, response *http.Response, body []byte) error {
	item := s.Paths.Find(path)
	if item == nil || item.GetOperation(method) == nil {
		return fmt.Errorf("%s %s is not documented", method, path)
	}
	input := &openapi3filter.ResponseValidationInput{
		RequestValidationInput: &openapi3filter.RequestValidationInput{
			Request: &http.Request{Method: method},
			Route:   &routers.Route{Spec: s.T, Operation: item.GetOperation(method)},
		},
		Status: response.StatusCode, Header: response.Header,
		Options: &openapi3filter.Options{IncludeResponseStatus: true},
	}
	return openapi3filter.ValidateResponse(context.Background(), input.SetBodyBytes(body))
}
