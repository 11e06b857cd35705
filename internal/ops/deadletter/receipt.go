package deadletter

import (
	"encoding/json"

	"github.com/twmb/franz-go/pkg/kgo"

	"example.com/capline/internal/kafka"
)

// HeaderReceipt marks a record of the dead-letters topic as a receipt: a list of the records that were redriven.
const HeaderReceipt = "capline-receipt"

const receiptVersion = 1

// receipt is a stored format, in JSON.
type receipt struct {
	V        int       `json:"v"`
	Redriven []redrive `json:"redriven"`
}

type redrive struct {
	kafka.Origin
	// Redrives is the kafka.HeaderRedrives of the copy that was sent.
	Redrives int32 `json:"redrives"`
}

func (r receipt) record() (*kgo.Record, error) {
	value, err := json.Marshal(r)
	return &kgo.Record{Value: value, Headers: []kgo.RecordHeader{
		{Key: HeaderReceipt, Value: []byte("true")}, {Key: "content-type", Value: []byte("application/json")},
	}}, err
}

// readReceipt reads a record as a receipt. A record with a reason header is a letter,
// whatever other headers its producer gave it. So is a receipt that cannot be read.
func readReceipt(record *kgo.Record) (r receipt, ok bool) {
	_, marked := kafka.Header(record, HeaderReceipt)
	_, isLetter := kafka.Header(record, kafka.HeaderReason)
	ok = marked && !isLetter && json.Unmarshal(record.Value, &r) == nil && r.V == receiptVersion
	return r, ok
}

func (x *Index) addReceipt(r receipt) {
	for _, one := range r.Redriven {
		e := x.summaries[compact(one.Origin)]
		e.receipted = max(e.receipted, one.Redrives)
		x.summaries[compact(one.Origin)] = e
	}
}
