package catalog

import (
	"errors"
	"fmt"

	"example.com/capline/pkg/identity"
	"example.com/capline/pkg/policy"
)

// Revision counts the changes that a snapshot holds. On the policy-changes
// topic, a change's revision is its offset plus one.
type Revision int64

// Kind says what a Change does.
type Kind string

// The kinds of change.
const (
	PutPolicy     Kind = "put_policy"
	DeletePolicy  Kind = "delete_policy"
	PutPackage    Kind = "put_package"
	DeletePackage Kind = "delete_package"
	// Erase forgets some identities' impressions up to the change's time.
	Erase Kind = "erase"
	// Block makes some identities count as never sent.
	Block Kind = "block"
	// Unblock makes them count from the change's time on, and keeps Capline from blocking them by itself.
	Unblock Kind = "unblock"
	// Repair changes nothing, and asks for a sweep of the whole store.
	Repair Kind = "repair"
)

// NamesIdentities reports whether a change of this kind has Identities.
func (k Kind) NamesIdentities() bool { return k == Erase || k == Block || k == Unblock }

// MaxErased is the most identities that one change erases, blocks or unblocks.
const MaxErased = 1000

// Version names one state of a policy or a package.
type Version string

// Absent is the version of a policy or a package that does not exist.
const Absent Version = "none"

// Change is one step of the catalog's history. Its Kind says which other fields it uses.
type Change struct {
	Kind Kind
	// At is when the change was made, in Unix milliseconds.
	At int64
	// Revision is the change's place in the history. Zero means the next one.
	Revision Revision
	// By is the name of the token that made the change, if one did.
	By string
	// If is the version that the policy or package must have, or empty for any. Readers of
	// the policy-changes topic drop a change for which it does not hold. Apply does not look at it.
	If Version

	Label      policy.Label   // PutPolicy, DeletePolicy
	Policy     policy.Policy  // PutPolicy
	Package    Package        // PutPackage; DeletePackage uses only its Ref
	Identities []identity.Key // Erase, Block, Unblock
	// UpTo, in Unix milliseconds, makes an Erase cover impressions that are dated after the change.
	UpTo int64
	// Cause is set on a Block that no operator asked for.
	Cause Cause
}

// Validate says what is wrong with c by itself. A fault in one field is a *policy.FieldError.
func (c Change) Validate() error {
	switch c.Kind {
	case PutPolicy, DeletePolicy:
		if err := c.Label.Validate(); err != nil {
			return &policy.FieldError{Field: "fcap_key", Err: err}
		}
		if c.Kind == PutPolicy {
			return c.Policy.Validate()
		}
		return nil
	case PutPackage:
		return c.Package.Validate()
	case DeletePackage:
		return c.Package.Ref.Validate()
	case Erase, Block, Unblock:
		if n := len(c.Identities); n == 0 || n > MaxErased {
			return &policy.FieldError{Field: "identities", Err: fmt.Errorf("a change names 1 to %d identities, not %d", MaxErased, n)}
		}
		return nil
	case Repair:
		return nil
	}
	return fmt.Errorf("%q is not a kind of change", string(c.Kind))
}

// Check says why c must not be made to s. A fault in one field is a *policy.FieldError.
func (s *Snapshot) Check(c Change, retention policy.Retention) error {
	if err := c.Validate(); err != nil {
		return err
	}
	if c.Kind == PutPolicy {
		return retention.Check(c.Policy)
	}
	if c.Kind == PutPackage && s.collides(c.Package.Ref) {
		return &policy.FieldError{Field: "package_id", Err: errors.New("another package already has this one's name in cap state or in the logs: choose another id")}
	}
	return nil
}

func (s *Snapshot) collides(ref Ref) bool {
	known, ok := s.byFingerprint.Get(ref.Fingerprint())
	return ok && known.Ref != ref
}
