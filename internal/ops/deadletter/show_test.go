package deadletter_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/vmihailenco/msgpack/v5"

	"example.com/capline/internal/ops/deadletter"
	"example.com/capline/internal/testing/must"
	"example.com/capline/pkg/event"
	"example.com/capline/pkg/stream"
)

func TestShowHidesTokensAndPagesUnlessAsked(t *testing.T) {
	s := start(t)
	token, page := "k1.secret"+strings.Repeat("A", 80), "https://secret.example/page"
	url := "/imp?seller=ads.example&pkg=pkg-1&tmpx=" + token + "&ref=" + page
	keyed := letter("capline.exposures", 3, "invalid_field", must.Get(msgpack.Marshal(map[string]any{
		"v": 1, "package_id": "pkg-3", "impression_id": token, "identities": []string{"secret@example.com"}, "id": page, page: []any{[]int{1}},
	})))
	keyed.Key = []byte("secret")
	s.publish(stream.DeadLetters,
		letter("capline.pixels", 1, "unknown_kid", (&event.Pixel{URL: url, At: 5}).Append(nil), "referer", page),
		letter("capline.pixels", 2, "malformed", []byte(`{"v":1,"at":"noon","url":"`+url), "content-type", "application/json"),
		keyed, letter("capline.pixels", 4, "malformed", []byte(url)))

	letters, total, err := s.scan().Show(t.Context(), all, deadletter.ShowOptions{Limit: 10})
	shown := fmt.Sprintf("%+v", letters)
	if err != nil || total != 4 || strings.Contains(shown, "secret") || letters[1].Key != nil || letters[1].Value != nil {
		t.Errorf("got %s (%v)", shown, err)
	}
	for _, want := range []string{"ID:pixels/3/1", "Name:url.pkg Value:pkg-1", "Name:at Value:noon", "Name:package_id Value:pkg-3", "Name:referer Value:(27 bytes hidden)"} {
		if !strings.Contains(shown, want) {
			t.Errorf("%s is not in %s", want, shown)
		}
	}

	letters, total, err = s.scan().Show(t.Context(), all, deadletter.ShowOptions{Limit: 2, Reveal: true})
	if err != nil || total != 4 || len(letters) != 2 || string(letters[0].Value) != url || string(letters[1].Key) != "secret" ||
		!strings.Contains(fmt.Sprint(letters[1].Fields), "[secret@example.com]") {
		t.Errorf("got %+v (%v)", letters, err)
	}
}
