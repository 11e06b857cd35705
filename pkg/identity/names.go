package identity

import "strings"

// Names returns each key's name in a store: the prefix, and its 32 hex digits.
// The names are cut from one string, so a batch costs two allocations.
func Names(prefix string, keys []Key) []string {
	size := len(prefix) + 2*KeySize
	var all strings.Builder
	all.Grow(len(keys) * size)
	names := make([]string, len(keys))
	for i, key := range keys {
		var digits [2 * KeySize]byte
		all.WriteString(prefix)
		all.Write(key.AppendHex(digits[:0]))
		names[i] = all.String()[i*size:]
	}
	return names
}

// Named returns the keys in names that Names made with the same prefix, and leaves other names out.
func Named(prefix string, names []string) []Key {
	keys := make([]Key, 0, len(names))
	for _, name := range names {
		digits, prefixed := strings.CutPrefix(name, prefix)
		if key, err := ParseKey(digits); prefixed && err == nil {
			keys = append(keys, key)
		}
	}
	return keys
}
