package deadletter

import (
	"bytes"
	"strings"
	"testing"

	"example.com/capline/pkg/event"
)

func FuzzNoValueShowsAToken(f *testing.F) {
	token := "k1." + strings.Repeat("Z", 86)
	f.Add((&event.Pixel{ID: token, URL: "/imp?seller=a&pkg=" + token, At: 1}).Append(nil))
	f.Add([]byte(`{"v":["` + token + `"],"` + token + `":1}`))
	f.Add([]byte("\xdf\xff\xff\xff\xff\xa1v\xdd\xff\xff\xff\xff\xdd\xff\xff\xff\xff"))
	f.Add([]byte("\x81\xa1v\xc6\xff\xff\xff\xff"))
	f.Add(append([]byte("\x81\xa1v"), bytes.Repeat([]byte{0x91}, event.MaxSize-3)...))
	f.Fuzz(func(t *testing.T, value []byte) {
		for _, format := range []event.Format{event.MessagePack, event.JSON} {
			for _, field := range conceal(fieldsOf(value, format)) {
				if strings.Contains(field.Name+" "+field.Value, token) {
					t.Errorf("the token is shown in %+v", field)
				}
			}
		}
	})
}
