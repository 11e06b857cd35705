package deadletter

import (
	"encoding/json"

	"github.com/twmb/franz-go/pkg/kgo"

	"example.com/capline/internal/kafka"
)

// HeaderReceipt marks a record of the dead-letters topic that is no letter, but says which were redriven.
const HeaderReceipt = "capline-receipt"

const receiptVersion = 1

// receipt is a stored format, in JSON.
type receipt struct {
	V        int       `json:"v"`
	Redriven []redrive `json:"redriven"`
}

type redrive struct {
	kafka.Origin
	// Redrives is the HeaderRedrives of the copy that was sent.
	Redrives int32 `json:"redrives"`
}

func (r receipt) record() (*kgo.Record, error) {
	value, err := json.Marshal(r)
	return &kgo.Record{Value: value, Headers: []kgo.RecordHeader{
		{Key: HeaderReceipt, Value: []byte("true")}, {Key: "content-type", Value: []byte("application/json")},
	}}, err
}

// readReceipt takes no letter for a receipt, whatever headers its producer gave
// it: every letter has a reason. One that it cannot read is listed as a letter.
func readReceipt(record *kgo.Record) (r receipt, ok bool) {
	_, marked := kafka.Header(record, HeaderReceipt)
	_, isLetter := kafka.Header(record, kafka.HeaderReason)
	ok = marked && !isLetter && json.Unmarshal(record.Value, &r) == nil && r.V == receiptVersion
	return r, ok
}

func (x *Index) addReceipt(r receipt) {
	for _, one := range r.Redriven {
		e := x.entries[compact(one.Origin)]
		e.receipted = max(e.receipted, one.Redrives)
		x.entries[compact(one.Origin)] = e
	}
}
