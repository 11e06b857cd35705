//go:build integration

package examples_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"example.com/capline/internal/testing/must"
	"example.com/capline/internal/testing/servers"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/event"
	"example.com/capline/pkg/identity"
	"example.com/capline/pkg/pixel"
	"example.com/capline/pkg/stream"
	"example.com/capline/pkg/tmpx"
)

func TestEachExampleCapsAUserAndARetryCountsOnce(t *testing.T) {
	p := start(t)
	for _, pkg := range []string{"go", "kcat", "python"} {
		p.register(pkg, 1)
	}
	twice := func(name string, args ...string) {
		for range 2 {
			cmd := exec.Command(name, args...)
			cmd.Env = append(p.Settings.Environ(), "PATH="+filepath.Dir(servers.Tool(t, "kcat"))+":"+os.Getenv("PATH"))
			servers.Output(t, cmd)
		}
	}
	p.awaitEligible("go", "kcat", "python")

	twice("./kcat.sh", sellerURL, "kcat", "from-kcat", maidKey)
	p.awaitEligible("go", "python")

	twice(servers.Tool(t, "kafka-python"), "produce.py", sellerURL, "python", "from-python", strings.ToUpper(maid))
	p.awaitEligible("go")

	key := must.Get(tmpx.LoadKeyring(p.Settings["CAPLINE_TMPX_KEYS"])).Keys().Keys()[0]
	token := must.Get(key.Seal(tmpx.NewPlaintext(time.Now(), "US", must.Get(identity.ParseToken("maid:"+maid)))))
	signature := pixel.Signatures{Secret: p.Settings["CAPLINE_PIXEL_SECRET"]}.Sign(catalog.Ref{Seller: sellerURL, ID: "go"})
	twice("go", "run", "./edge", "request-1", "/imp?seller=seller.example&pkg=go&tmpx="+token+"&sig="+signature)
	p.awaitEligible()

	p.awaitNoLag("ingest", stream.Pixels)
	p.awaitNoLag("exposure-worker", stream.Exposures)
	if counted := p.counted(); counted != "3" {
		t.Errorf("%s impressions were counted, want 3", counted)
	}
}

func TestAnyKeyPartitionerAndCompressionCountAndAbortedRecordsDoNot(t *testing.T) {
	p := start(t)
	impressions := 0
	send := func(client *kgo.Client, pkg catalog.PackageID, key []byte) {
		impressions++
		e := event.Exposure{
			ID: fmt.Sprint("impression-", impressions), At: time.Now().UnixMilli(),
			Package: catalog.Ref{Seller: sellerURL, ID: pkg}, Identities: []identity.Key{must.Get(identity.ParseKey(maidKey))},
		}
		// A client sends a batch uncompressed unless compression makes it smaller.
		padding := []kgo.RecordHeader{{Key: "padding", Value: make([]byte, 1000)}}
		must.Get(client.ProduceSync(t.Context(), &kgo.Record{Key: key, Value: e.Append(nil), Headers: padding}).First())
	}
	connect := func(options ...kgo.Opt) *kgo.Client {
		client := must.Get(p.kafka.Client("", append(options, kgo.DefaultProduceTopic(p.kafka.Name(stream.Exposures)))...))
		t.Cleanup(client.Close)
		return client
	}
	codecs := []kgo.CompressionCodec{kgo.NoCompression(), kgo.GzipCompression(), kgo.SnappyCompression(), kgo.Lz4Compression(), kgo.ZstdCompression()}
	partitioners := []kgo.Partitioner{kgo.StickyKeyPartitioner(nil), kgo.RoundRobinPartitioner(), kgo.StickyPartitioner()}
	keys := [][]byte{nil, {}, []byte(maidKey), {0xff, 0x00}}
	plain := len(codecs) * len(partitioners) * len(keys)

	// The cap fires only if every record counts.
	p.register("plain", plain)
	p.register("committed", 2)
	p.register("aborted", 1)
	p.awaitEligible("aborted", "committed", "plain")
	for _, codec := range codecs {
		for _, partitioner := range partitioners {
			client := connect(kgo.ProducerBatchCompression(codec), kgo.RecordPartitioner(partitioner))
			for _, key := range keys {
				send(client, "plain", key)
			}
		}
	}
	// The last thing on two partitions is an aborted transaction, and on two others a commit marker.
	client := connect(kgo.TransactionalID(p.kafka.Group("edge")), kgo.RecordPartitioner(kgo.RoundRobinPartitioner()))
	for _, pkg := range []catalog.PackageID{"aborted", "committed", "aborted"} {
		must.Do(client.BeginTransaction())
		send(client, pkg, nil)
		send(client, pkg, nil)
		must.Do(client.EndTransaction(t.Context(), pkg == "committed"))
	}

	p.awaitEligible("aborted")
	p.awaitNoLag("exposure-worker", stream.Exposures)
	p.awaitNoLag("capfire-worker", stream.CapFires)
	if counted := p.counted(); counted != fmt.Sprint(plain+2) {
		t.Errorf("%s impressions were counted, want %d", counted, plain+2)
	}
	// A replay reads outside the group, and must end at the markers too.
	servers.Output(t, servers.Command(t, p.Settings, "capline", "replay"))
	p.awaitNoLag("capfire-worker", stream.CapFires)
	p.awaitEligible("aborted")
}
