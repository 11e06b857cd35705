//go:build integration

package console_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"example.com/capline/internal/testing/must"
	"example.com/capline/internal/testing/servers"
)

// tab is a page in headless Chromium. A script error or a breach of the content security policy fails the test.
type tab struct {
	t   *testing.T
	ctx context.Context
}

func openTab(t *testing.T, url string) *tab {
	// CI runs as root, where the sandbox cannot start. The browser can reach only loopback.
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(servers.Tool(t, "chromium")), chromedp.NoSandbox,
		chromedp.Flag("no-proxy-server", true), chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Minute)
	ctx, closeBrowser := chromedp.NewExecAllocator(ctx, options...)
	ctx, closeTab := chromedp.NewContext(ctx)
	var listening sync.WaitGroup
	t.Cleanup(func() {
		closeTab()
		closeBrowser()
		cancel()
		listening.Wait()
	})
	b := &tab{t, ctx}
	b.do(chromedp.EmulateViewport(1200, 800))
	messages := chromedp.Console(ctx)
	listening.Go(func() {
		for message, err := range messages {
			// The browser also logs advice on forms, and each refusal of the API, which the tests ask for.
			if err == nil && !strings.HasPrefix(message.Text, "[DOM]") && !strings.HasPrefix(message.Text, "Failed to load resource") {
				t.Errorf("the browser logged: %s", message.Text)
			}
		}
	})
	b.do(chromedp.Navigate(url))
	return b
}

func (b *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	if err := chromedp.Do(b.ctx, steps...); err != nil {
		b.t.Fatal(err)
	}
}

func evaluate[T any](b *tab, format string, args ...any) T {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](fmt.Sprintf(format, args...), chromedp.EvalAwaitPromise))
	if err != nil {
		b.t.Fatal(err)
	}
	return value
}

// await waits until a JavaScript expression is true.
func (b *tab) await(format string, args ...any) {
	b.t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !evaluate[bool](b, "Boolean("+format+")", args...); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			b.t.Fatalf("never true: %s\nThe page says:\n%s", fmt.Sprintf(format, args...), evaluate[string](b, "document.body.innerText"))
		}
	}
}

// see waits until the page shows each text. Any run of white space is one space.
func (b *tab) see(texts ...string) {
	b.t.Helper()
	for _, text := range texts {
		b.await(`document.body.innerText.replace(/\s+/g, " ").includes(%q)`, text)
	}
}

// tabTo presses Tab until the control with a name, a label or a text has the focus.
func (b *tab) tabTo(name string) {
	b.t.Helper()
	for range 100 {
		if evaluate[bool](b, `(e => e !== document.body && e.tagName !== "H1" && [e.name, e.ariaLabel, e.innerText].includes(%q))(document.activeElement)`, name) {
			return
		}
		b.do(chromedp.KeyEvent(kb.Tab))
	}
	b.t.Fatalf("the keyboard does not reach %q in:\n%s", name, evaluate[string](b, "document.body.innerText"))
}

// press activates a button or a link, by keyboard.
func (b *tab) press(name string) {
	b.t.Helper()
	b.tabTo(name)
	b.do(chromedp.KeyEvent(kb.Enter))
}

// enter replaces a field's text, by keyboard.
func (b *tab) enter(name, text string) {
	b.t.Helper()
	b.tabTo(name)
	b.await("document.activeElement.select?.() ?? true")
	b.do(chromedp.KeyEvent(text))
}

// fits checks that nothing sticks out sideways on a phone or a desktop. It
// saves a picture of each in the folder CONSOLE_SCREENSHOTS, if that is set.
func (b *tab) fits(name string) {
	b.t.Helper()
	for _, width := range []int64{360, 1200} {
		b.do(chromedp.EmulateViewport(width, 800))
		if evaluate[bool](b, `[...document.querySelectorAll("html, nav, dialog, .card")].some(e => e.scrollWidth > e.clientWidth)`) {
			b.t.Errorf("%s is wider than %d pixels", name, width)
		}
		if folder := os.Getenv("CONSOLE_SCREENSHOTS"); folder != "" {
			picture := must.Get(chromedp.Run(b.ctx, chromedp.FullScreenshot(100)))
			if err := os.WriteFile(filepath.Join(folder, fmt.Sprintf("%s-%d.png", name, width)), picture, 0o600); err != nil {
				b.t.Fatal(err)
			}
		}
	}
}
