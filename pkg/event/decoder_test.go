package event_test

import (
	"bytes"
	"fmt"
	"maps"
	"reflect"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/vmihailenco/msgpack/v5"

	"example.com/capline/internal/testing/must"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/event"
	"example.com/capline/pkg/identity"
	"example.com/capline/pkg/policy"
)

const keyText = "140f39b05a2d9de451b9b7ad2d1f4a26"

var sample = event.Exposure{
	ID: "8c9e2f3a", At: 1798873200000, Package: catalog.Ref{Seller: "https://seller-a.example/", ID: "pkg-42"},
	Identities: []identity.Key{must.Get(identity.ParseKey(keyText))}, Nonce: "0a02030405060708",
}

// with returns the sample's fields, with one changed.
func with(name string, value any) object {
	o := generic(sample.Append(nil))
	maps.Copy(o, object{name: value})
	return o
}

func raw(text string) msgpack.RawMessage { return msgpack.RawMessage(text) }

func TestMessagePackIsReadAsOtherLanguagesWriteIt(t *testing.T) {
	values := [][]byte{
		// A map32 with a bin for a name and a str32 for a value, from a writer that never shortens.
		append([]byte("\xdf\x00\x00\x00\x08\xc4\x0apackage_id\xdb\x00\x00\x00\x06pkg-42"), sample.Append(nil)[1:]...),
	}
	for name, spellings := range map[string][]any{
		"v": {
			raw("\xcc\x01"), raw("\xcd\x00\x01"), raw("\xce\x00\x00\x00\x01"), raw("\xcf\x00\x00\x00\x00\x00\x00\x00\x01"),
			raw("\xd0\x01"), raw("\xd1\x00\x01"), raw("\xd2\x00\x00\x00\x01"), raw("\xd3\x00\x00\x00\x00\x00\x00\x00\x01"), float32(1), 1.0,
		},
		"at":               {uint64(sample.At), sample.At, float64(sample.At)},
		"impression_id":    {[]byte(sample.ID), raw("\xd9\x08" + sample.ID), raw("\xda\x00\x08" + sample.ID), raw("\xc6\x00\x00\x00\x08" + sample.ID)},
		"seller_agent_url": {"HTTPS://Seller-A.example:443", "seller-a.example"},
		"identities":       {[][]byte{[]byte(keyText)}, []string{strings.ToUpper(keyText)}, raw("\xdd\x00\x00\x00\x01\xd9\x20" + keyText)},
		"nonce":            {"0A02030405060708"},
		"country":          {nil, ""},
		"unknown":          {time.Now(), object{"v": 2, "at": []any{1.5, nil, true, object{}}}, map[int]int{1: 2}, []byte{0xc1}},
	} {
		for _, spelling := range spellings {
			values = append(values, encode(with(name, spelling), event.MessagePack))
		}
	}
	var decoder event.Decoder
	for _, value := range values {
		if got, err := decoder.Exposure(value, event.MessagePack); err != nil || !reflect.DeepEqual(got, sample) {
			t.Errorf("%q gave %+v (%v)", value, got, err)
		}
	}
}

func TestJSONIsReadAsOtherLanguagesWriteIt(t *testing.T) {
	text := ` {"identities": ["` + keyText + `"], "v": 1.0, "at": 1.7988732E12, "seller_agent_url": "https:\/\/seller-a.example\/",
		"package_id": "pkg\u002d42", "impression_id": "8c9e2f3a", "nonce": "0a02030405060708", "country": null, "more": {"v": [2]}}` + "\r\n"
	if got, err := new(event.Decoder).Exposure([]byte(text), event.JSON); err != nil || !reflect.DeepEqual(got, sample) {
		t.Errorf("got %+v (%v)", got, err)
	}
}

func TestARejectionNamesItsCauseAndNoIdentity(t *testing.T) {
	whole := sample.Append(nil)
	packed := func(name string, value any) []byte { return encode(with(name, value), event.MessagePack) }
	for _, c := range []struct {
		value  []byte
		format event.Format
		want   string
	}{
		{nil, event.MessagePack, "malformed: not a MessagePack event"},
		{encode(generic(whole), event.JSON), event.MessagePack, "content-type: application/json"},
		{whole, event.JSON, "malformed: not a JSON event"},
		{[]byte(`[1]`), event.JSON, "malformed"},
		{append(bytes.Clone(whole), 1), event.MessagePack, "bytes follow the event"},
		{packed("at", "noon"), event.MessagePack, `field "at"`},
		{packed("at", 1.5), event.MessagePack, "1.5 is not a whole number"},
		{packed("at", uint64(1<<63)), event.MessagePack, "at"},
		{packed("unknown", make([]byte, event.MaxSize)), event.MessagePack, "too_large"},
		{packed("v", nil), event.MessagePack, "unknown_version"},
		{[]byte(`{"v":2,"at":{"seconds":1}}`), event.JSON, "unknown_version: v must be 1, and is 2"},
		{[]byte("\x82\xa1v\x02\xa2at\x80"), event.MessagePack, "unknown_version: v must be 1, and is 2"},
		{packed("impression_id", ""), event.MessagePack, "invalid_field: impression_id"},
		{packed("seller_agent_url", "ftp://secret"), event.MessagePack, "invalid_field: seller_agent_url"},
		{packed("package_id", "a\n"), event.MessagePack, "invalid_field: package_id"},
		{packed("identities", []string{"secret@example.com"}), event.MessagePack, "invalid_field: identities"},
		{packed("nonce", "secretsecretsecr"), event.MessagePack, "invalid_field: nonce"},
		{packed("country", "USA"), event.MessagePack, "invalid_field: country"},
	} {
		_, err := new(event.Decoder).Exposure(c.value, c.format)
		if reasonOf(err) == "" || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%.80q gave %v, want %q", c.value, err, c.want)
		}
	}
	for size := range whole {
		if _, err := new(event.Decoder).Exposure(whole[:size], event.MessagePack); reasonOf(err) != event.Malformed {
			t.Errorf("cut to %d bytes, it gave %v", size, err)
		}
	}
}

func TestAnEventsTimeMustBeNearItsRecords(t *testing.T) {
	retention := time.Duration(policy.DefaultRetention)
	for age, want := range map[time.Duration]event.Reason{
		-time.Minute - time.Millisecond: event.InFuture, -time.Minute: "", retention: "", retention + time.Millisecond: event.TooOld,
	} {
		if err := sample.CheckTime(time.UnixMilli(sample.At).Add(age), policy.DefaultRetention); reasonOf(err) != want {
			t.Errorf("at the age of %v, got %v, want %q", age, err, want)
		}
	}
}

// A producer chooses its record's timestamp too, and logs hold a time in 48 bits.
func TestATimeInTooFineAUnitIsRefusedAlthoughItsRecordAgrees(t *testing.T) {
	for _, at := range []int64{sample.At * 1000, sample.At * 1000_000, 1<<63 - 1} {
		e := event.Exposure{At: at}
		if err := e.CheckTime(time.UnixMilli(at), policy.DefaultRetention); reasonOf(err) != event.InFuture {
			t.Errorf("at %d gave %v", at, err)
		}
	}
}

// hostile is values that claim more than they have, or nest without end.
var hostile = []string{
	"\xdf\xff\xff\xff\xff", "\xdd\xff\xff\xff\xff", "\xdb\xff\xff\xff\xff", "\xc6\xff\xff\xff\xff", "\xc9\xff\xff\xff\xff\x01",
	strings.Repeat("\x91", event.MaxSize-100), strings.Repeat("\x81\xa0", event.MaxSize/2-100), strings.Repeat("\xdc\xff\xff", event.MaxSize/3-100),
	strings.Repeat("[", event.MaxSize-100),
}

func TestHostileLengthsAndNestingCostLittleMemory(t *testing.T) {
	for _, k := range kinds {
		for _, field := range []string{"unknown", "identities", "caps", "window", "fcap_keys", "url", "at"} {
			for _, value := range hostile {
				records := [][]byte{event.MessagePack: append(append([]byte{0x81}, must.Get(msgpack.Marshal(field))...), value...), event.JSON: fmt.Appendf(nil, "{%q:%s", field, value)}
				var before, after runtime.MemStats
				runtime.ReadMemStats(&before)
				for _, format := range formats {
					if _, err := k.decode(new(event.Decoder), records[format], format); reasonOf(err) == "" {
						t.Errorf("%s: %s as %.10q gave %v", k.name, field, value, err)
					}
				}
				runtime.ReadMemStats(&after)
				if used := after.TotalAlloc - before.TotalAlloc + max(after.StackInuse, before.StackInuse) - before.StackInuse; used > 4<<20 {
					t.Errorf("%s: %s as %.10q took %d bytes", k.name, field, value, used)
				}
			}
		}
	}
}

// A worker keeps one decoder for life, so what a record leaves in it adds up.
func TestHostileRecordsDoNotGrowADecoder(t *testing.T) {
	for _, value := range hostile {
		record := []byte("\x81\xa7unknown" + value)
		var decoder event.Decoder
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		for range 10 {
			if _, err := decoder.Exposure(record, event.MessagePack); reasonOf(err) != event.Malformed {
				t.Errorf("%.10q gave %v", value, err)
			}
		}
		runtime.ReadMemStats(&after)
		if used := after.TotalAlloc - before.TotalAlloc; used > 1<<20 {
			t.Errorf("ten records of %.10q took %d bytes", value, used)
		}
	}
}

func TestPaddedSellersAreNotRemembered(t *testing.T) {
	var decoder event.Decoder
	var before, after runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&before)
	for i := range 100 {
		padded := string(sample.Package.Seller) + strings.Repeat(" ", 200_000+i)
		must.Get(decoder.Exposure(encode(with("seller_agent_url", padded), event.MessagePack), event.MessagePack))
	}
	runtime.GC()
	runtime.ReadMemStats(&after)
	if held := int64(after.HeapAlloc) - int64(before.HeapAlloc); held > 4<<20 {
		t.Errorf("the decoder holds %d bytes", held)
	}
	runtime.KeepAlive(&decoder)
}

func TestAnUnknownFieldOfAnExtensionTypeIsIgnored(t *testing.T) {
	for _, value := range []any{time.Unix(1, 0), time.Unix(1<<40, 1), raw("\xc7\x00\x05"), raw("\xc9\x00\x00\x00\x02\x05ab")} {
		got, err := new(event.Decoder).Exposure(encode(with("extension", value), event.MessagePack), event.MessagePack)
		if err != nil || !reflect.DeepEqual(got, sample) {
			t.Errorf("with %q, got %+v and %v", value, got, err)
		}
	}
}

// fuzz checks that a decoder rejects or reads any two records, that the first
// leaves no trace in the second, and that what it reads survives being written.
func (k kind) fuzz(f *testing.F) {
	for _, example := range k.examples() {
		for _, format := range formats {
			f.Add(encode(example, format), encode(example, format), format == event.JSON)
		}
	}
	f.Add([]byte(`{"caps":[{"fcap_key":"a:b","expire_at":5}],"caps":[]}`), []byte(`{"v":1,"type":"fire","identity":"`+keyText+`","caps":[{}]}`), true)
	f.Fuzz(func(t *testing.T, first, second []byte, isJSON bool) {
		format := map[bool]event.Format{true: event.JSON, false: event.MessagePack}[isJSON]
		var used event.Decoder
		if _, err := k.decode(&used, first, format); err != nil && reasonOf(err) == "" {
			t.Fatalf("%v is not a rejection", err)
		}
		got, err := k.decode(&used, second, format)
		if fresh, freshErr := k.decode(new(event.Decoder), second, format); !reflect.DeepEqual(got, fresh) || fmt.Sprint(err) != fmt.Sprint(freshErr) {
			t.Fatalf("a used decoder gives %+v (%v), and a new one %+v (%v)", got, err, fresh, freshErr)
		}
		if err != nil {
			return
		}
		written := k.encode(got)
		if again, err := k.decode(&used, written, event.MessagePack); err != nil || !bytes.Equal(k.encode(again), written) {
			t.Fatalf("%+v comes back as %+v (%v)", got, again, err)
		}
	})
}

func FuzzExposure(f *testing.F) { exposures.fuzz(f) }
func FuzzPixel(f *testing.F)    { pixels.fuzz(f) }
func FuzzCap(f *testing.F)      { caps.fuzz(f) }
func FuzzChange(f *testing.F)   { changes.fuzz(f) }

func BenchmarkEncodeExposure(b *testing.B) {
	var buffer []byte
	for b.Loop() {
		buffer = sample.Append(buffer[:0])
	}
}

func BenchmarkDecodeExposure(b *testing.B) {
	for name, format := range map[string]event.Format{"MessagePack": event.MessagePack, "JSON": event.JSON} {
		b.Run(name, func(b *testing.B) {
			value := encode(generic(sample.Append(nil)), format)
			var decoder event.Decoder
			for b.Loop() {
				must.Get(decoder.Exposure(value, format))
			}
		})
	}
}

// BenchmarkLibraryAlone is what the reader and the writer are measured against. Unlike the Decoder, it checks no field.
func BenchmarkLibraryAlone(b *testing.B) {
	var e struct {
		V          int      `msgpack:"v"`
		ID         string   `msgpack:"impression_id"`
		At         int64    `msgpack:"at"`
		Seller     string   `msgpack:"seller_agent_url"`
		Package    string   `msgpack:"package_id"`
		Identities []string `msgpack:"identities"`
		Nonce      string   `msgpack:"nonce"`
	}
	value := sample.Append(nil)
	must.Get(0, msgpack.Unmarshal(value, &e))
	if e.ID != sample.ID || e.At != sample.At || e.Nonce == "" || len(e.Identities) == 0 {
		b.Fatalf("the library read %+v", e)
	}
	b.Run("decode", func(b *testing.B) {
		for b.Loop() {
			must.Get(0, msgpack.Unmarshal(value, &e))
		}
	})
	b.Run("encode", func(b *testing.B) {
		for b.Loop() {
			must.Get(msgpack.Marshal(&e))
		}
	})
}

func BenchmarkDecodeCap(b *testing.B) {
	fire := event.Cap{Type: event.Fire, Revision: 7, Caps: []policy.Cap{{Label: "campaign:42", Until: 1798934400}}}
	value := fire.Append(nil)
	var decoder event.Decoder
	for b.Loop() {
		must.Get(decoder.Cap(value, event.MessagePack))
	}
}
