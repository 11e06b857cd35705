package identity

// Signature stands for a few keys in 48 bits. It may seem to have a key that it lacks, with a
// chance of 1 in 70 for three keys, but never the other way round. The zero Signature is unknown keys.
type Signature uint64

const signatureBits = 48

// Signature returns that of the set's keys.
func (s Set) Signature() (all Signature) {
	for key := range s.All() {
		all |= key.signature()
	}
	return all
}

func (k Key) signature() Signature { return 1<<(k[4]%signatureBits) | 1<<(k[5]%signatureBits) }

// MayHave reports whether the key may be among the signature's.
func (s Signature) MayHave(key Key) bool { return s == 0 || s&key.signature() == key.signature() }

// With returns the signature of the keys of both.
func (s Signature) With(other Signature) Signature {
	if s == 0 || other == 0 {
		return 0
	}
	return s | other
}
