//go:build integration

package faults

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"example.com/capline/internal/testing/servers"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/event"
	"example.com/capline/pkg/identity"
	"example.com/capline/pkg/pixel"
	"example.com/capline/pkg/tmpx"
)

const (
	// 100 pixels a second, in bursts, because a batch costs the servers far more than a pixel does.
	burst       = 20
	burstPeriod = 200 * time.Millisecond
	// maxWaiting bounds the pixels that await an answer, and maxPixels those of a case.
	maxWaiting = 200
	maxPixels  = 30_000
	// attempts is how often a pixel is sent before its sender gives up.
	attempts = 2
	// maxIdle drops a spare connection before ingest answers its silence with a 408, which the next pixel would read.
	maxIdle = 3 * time.Second
)

// impression is one pixel, and what its sender knows of it.
type impression struct {
	// Exposure lacks the time, which ingest sets.
	event.Exposure
	// users are the identities as they were typed.
	users        []string
	acknowledged bool
}

// tally counts answers.
type tally struct {
	acknowledged int
	// refusals holds how long each 503 took.
	refusals []time.Duration
	// unanswered requests met no ingest, or lost it.
	unanswered int
}

// load sends pixels at a steady rate until it is stopped.
type load struct {
	t          *testing.T
	key        *tmpx.Key
	signatures pixel.Signatures
	client     *http.Client
	// ingest is the URL that pixels go to.
	ingest  atomic.Pointer[string]
	end     context.CancelFunc
	senders sync.WaitGroup
	random  *rand.Rand
	// made counts the pixels that run has made.
	made int

	mu      sync.Mutex
	sent    map[string]*impression
	answers tally
}

func startLoad(t *testing.T, settings servers.Settings, ingest string) *load {
	t.Helper()
	keys, err := tmpx.ReadKeyFile(settings["CAPLINE_TMPX_KEYS"])
	check(t, err)
	l := &load{
		t: t, key: keys.Keys()[0], signatures: pixel.Signatures{Secret: settings["CAPLINE_PIXEL_SECRET"]},
		client: &http.Client{Timeout: 30 * time.Second, Transport: &http.Transport{MaxIdleConnsPerHost: maxWaiting, IdleConnTimeout: maxIdle}},
		random: rand.New(rand.NewPCG(1, 2)), sent: map[string]*impression{},
	}
	l.ingest.Store(&ingest)
	l.start()
	t.Cleanup(l.stop)
	return l
}

// start goes on from where stop left off.
func (l *load) start() {
	ctx, end := context.WithCancel(l.t.Context())
	l.end = end
	l.senders.Go(func() { l.run(ctx) })
}

// stop returns when every pixel has its last answer.
func (l *load) stop() {
	l.end()
	l.senders.Wait()
	l.client.CloseIdleConnections()
}

func (l *load) run(ctx context.Context) {
	waiting := make(chan struct{}, maxWaiting)
	ticks := time.Tick(burstPeriod)
	for ; l.made < maxPixels && ctx.Err() == nil; l.made++ {
		n := l.made
		if n%burst == 0 {
			<-ticks
		}
		// A user gets about eight impressions within a second or two, and never
		// another, whose fire would make up for one that was lost.
		m, user := market(n%markets), n/markets/8+l.random.IntN(4)
		// Each has some of the user's identities, in any order, so it can land on any partition.
		var users []string
		for _, device := range l.random.Perm(3)[:1+l.random.IntN(3)] {
			users = append(users, fmt.Sprintf("market-%d-user-%d-%d", m, user, device))
		}
		ref := m.ref(served[l.random.IntN(len(served))])
		waiting <- struct{}{}
		l.senders.Go(func() {
			l.send(fmt.Sprint("pixel-", n), ref, users...)
			<-waiting
		})
	}
}

// identitiesOf returns the tokens and the keys of some users.
func identitiesOf(users ...string) (tokens []identity.Token, keys []identity.Key) {
	for _, user := range users {
		token, err := identity.ParseToken("rampid:" + user)
		if err != nil {
			panic(err) // Any text that is not empty is a token.
		}
		tokens = append(tokens, token)
	}
	return tokens, identity.NewResolver().Keys(tokens...)
}

// send sends one pixel, again if that fails, and reports whether it was acknowledged.
func (l *load) send(id string, ref catalog.Ref, users ...string) bool {
	tokens, keys := identitiesOf(users...)
	token, err := l.key.Seal(tmpx.NewPlaintext(time.Now(), "US", tokens...))
	if err != nil {
		l.t.Error(err)
		return false
	}
	i := &impression{Exposure: event.Exposure{ID: id, Package: ref, Identities: keys}, users: users}
	l.note(i)
	for range attempts {
		url, err := pixel.Tag{Base: *l.ingest.Load(), Package: ref, Macros: pixel.Macros{ImpressionID: id, Token: token}}.URL(l.signatures)
		if err != nil {
			l.t.Error(err)
			return false
		}
		if l.attempt(i, url) {
			return true
		}
	}
	return false
}

func (l *load) note(i *impression) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.sent[i.ID] = i
}

func (l *load) attempt(i *impression, url string) (acknowledged bool) {
	began := time.Now()
	response, err := l.client.Get(url)
	if err == nil {
		_, _ = io.Copy(io.Discard, response.Body) // The status line is the acknowledgement.
		response.Body.Close()
	}
	took := time.Since(began)

	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case err != nil:
		l.answers.unanswered++
	case response.StatusCode == http.StatusOK && response.Header.Get("Capline-Result") == "accepted":
		i.acknowledged = true
		l.answers.acknowledged++
	case response.StatusCode == http.StatusServiceUnavailable && response.Header.Get("Retry-After") != "":
		l.answers.refusals = append(l.answers.refusals, took)
	default:
		l.t.Errorf("%s got %s, with %v", i.ID, response.Status, response.Header)
	}
	return i.acknowledged
}

func (l *load) tally() tally {
	l.mu.Lock()
	defer l.mu.Unlock()
	answers := l.answers
	answers.refusals = slices.Clone(answers.refusals)
	return answers
}
