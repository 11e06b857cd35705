package adminclient_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"example.com/capline/pkg/adminclient"
)

// Package admin tests the client against the real server. These are answers that are hard to get from it.
func clientOf(t *testing.T, serve http.HandlerFunc) *adminclient.Client {
	server := httptest.NewServer(serve)
	t.Cleanup(server.Close)
	client, err := adminclient.New(adminclient.Config{URL: server.URL, Token: "t"})
	if err != nil {
		t.Fatal(err)
	}
	return client
}

func TestLongWorkSucceedsOnlyIfItsResultArrives(t *testing.T) {
	for last, want := range map[string]string{
		`{"result":{"users_done":9}}`:      "9 <nil>",
		`{"error":{"message":"it broke"}}`: "0 it broke",
		``:                                 "cut short",
	} {
		client := clientOf(t, func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprint(w, `{"progress":{"done":4,"total":9}}`, "\n", last)
		})
		var reported string
		found, err := client.Audit(t.Context(), func(done, total int64) { reported = fmt.Sprint(done, " of ", total) })
		if got := fmt.Sprint(found.Done, " ", err); !strings.Contains(got, want) || reported != "4 of 9" {
			t.Errorf("got %q after %q, want %q", got, reported, want)
		}
	}
}

func TestARedirectIsNoSuccess(t *testing.T) {
	client := clientOf(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet {
			fmt.Fprint(w, "{}")
			return
		}
		http.Redirect(w, r, "/moved", http.StatusMovedPermanently)
	})
	if _, err := client.DeletePolicy(t.Context(), "a:b"); err == nil || !strings.Contains(err.Error(), "301") {
		t.Errorf("got %v", err)
	}
}
