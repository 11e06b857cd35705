package doctor

import (
	"os"
	"strings"
	"time"

	"example.com/capline/pkg/tmpx"
)

// Keys examines a file of private TMPX keys.
func (r *Report) Keys(path string) {
	s := subject{r, "TMPX keys"}
	if path == "" {
		s.warn("they were not checked: set CAPLINE_TMPX_KEYS as for ingest")
		return
	}
	keyring, err := tmpx.LoadKeyring(path)
	if err != nil {
		s.add(Failure, "CAPLINE_TMPX_KEYS: %v; `capline keys generate` makes such a file", err)
		return
	}
	if info, err := os.Stat(path); err == nil && info.Mode().Perm()&0o004 != 0 {
		s.warn("every user of this machine can read %s: run chmod o-r on it", path)
	}
	var ids []string
	for _, key := range keyring.Keys().Keys() {
		ids = append(ids, key.ID())
		if time.Until(key.Issued()) > 24*time.Hour {
			s.warn("key %s was issued in the future, on %s, and agents would prefer it to every newer key: set its iat in Unix seconds", key.ID(), key.Issued().UTC().Format(time.DateOnly))
		}
	}
	s.otherwise("ingest can open the tokens of %s", strings.Join(ids, ", "))
}
