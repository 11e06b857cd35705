package catalogfile_test

import (
	"runtime"
	"strings"
	"testing"
)

func TestAliasesCannotMultiplyTheWork(t *testing.T) {
	const pkg = "{seller_agent_url: 'https://a.example/', package_id: p, fcap_keys: ['c:1']}"
	list := func(item string, n int) string { return "[" + strings.Repeat(item+",", n) + "]" }
	documents := func(item string, items, n int) string {
		return "x-one: &one " + pkg + "\npackages: &all " + list(item, items) + strings.Repeat("\n---\npackages: *all", n)
	}
	for name, c := range map[string]struct{ text, want string }{
		"documents":              {documents("*one", 10_000, 10_000), "aliases written out"},
		"documents of nulls":     {documents("~", 10_000, 10_000), "aliases written out"},
		"just under the limit":   {documents("*one", 10_000, 100), "already listed above"},
		"documents of bad items": {documents("1", 10_000, 3000), "was not read"},
		"a long value":           {"x-long: &long " + strings.Repeat("x", 100_000) + "\npolicies: " + list("{fcap_key: a, window: *long}", 5000), "aliases written out"},
		"a wide merge":           {"x-wide: &wide {" + strings.Repeat("x-a: 1,", 20_000) + "}\npackages: " + list("{<<: *wide}", 20_000), "aliases written out"},
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, problems := problemsOf(c.text)
		runtime.ReadMemStats(&after)
		if megabytes := (after.TotalAlloc - before.TotalAlloc) >> 20; !strings.Contains(problems, c.want) || megabytes > 200 {
			t.Errorf("%s took %d MB, and gave %.200s", name, megabytes, problems)
		}
	}
}
