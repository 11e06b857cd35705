package insight

import (
	"fmt"
	"slices"

	"example.com/capline/internal/engine/logformat"
	"example.com/capline/pkg/api"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/identity"
	"example.com/capline/pkg/policy"
)

func (in *inspector) addNotes(retention policy.Retention) {
	note := func(format string, args ...any) { in.Notes = append(in.Notes, fmt.Sprintf(format, args...)) }
	var seen []identity.Key
	for _, id := range in.Identities[:len(in.asked)] {
		switch state := in.snapshot.Identity(id.Key); {
		case state.Block == catalog.Blocked:
			note("#%d has been blocked since %s, and counts as never sent. The cause: %s.", id.Number, Clock(id.BlockedAt, ""), state.Cause.Describe())
		case id.Key.IsPlaceholder():
			note(`#%d is a placeholder for "no id", and counts as never sent.`, id.Number)
		case in.history.Unreadable(id.Key):
			note("The log of #%d cannot be read, and counts as empty. Erasing the identity removes it.", id.Number)
		case !id.ErasedAt.IsZero():
			note("#%d was erased at %s. Its impressions up to then are forgotten.", id.Number, Clock(id.ErasedAt, ""))
		case state.Block == catalog.Unblocked:
			note("#%d was unblocked at %s, and counts from then on.", id.Number, Clock(millisecondOf(state.BlockChangedAt), ""))
		case id.Impressions == 0 && !in.isSpareKey(id):
			note("#%d has no impression in the last %s. If you expected some, check the identity's type and spelling.", id.Number, retention)
		}
		if id.Impressions >= logformat.MaxImpressions {
			note("The log of #%d is full, and keeps only its newest %s. It may be a bot, or an id that many people share.", id.Number, impressions(logformat.MaxImpressions))
		}
		if id.Impressions > 0 {
			seen = append(seen, id.Key)
		}
	}
	if apart := in.neverTogether(seen); len(apart) > 0 {
		note("No impression has carried %s together with another identity that you asked about, so cap state does not yet count them as one user. "+
			"The counts here add them up, as the first impression that carries them together will, and as per and strict do.", in.names(apart))
	}
	if in.unregistered > 0 {
		note("Packages that are not registered have %s of this user. Those count toward no label until the package is registered, and then they do.", impressions(in.unregistered))
	}
	if reused := in.reusedNote(); reused != "" {
		in.Notes = append(in.Notes, reused)
	}
	if !in.Stored.Agrees {
		note("Stored cap state, which Identity Match answers from, differs from the rule. That is normal for a moment after an impression, " +
			"and while a sweep runs. If it lasts, `capline reeval --all` repairs it.")
	}
}

// neverTogether returns those of several keys that share no impression with any of the others.
func (in *inspector) neverTogether(keys []identity.Key) []identity.Key {
	if len(keys) < 2 {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(keys), func(key identity.Key) bool {
		for i := range in.history.Impressions(key) {
			if slices.ContainsFunc(keys, func(other identity.Key) bool { return other != key && i.Identities.Has(other) }) {
				return true
			}
		}
		return false
	})
}

// isSpareKey reports whether an identity with several keys, such as an address, has another that says more: an earlier one, or one with impressions.
func (in *inspector) isSpareKey(id api.Identity) bool {
	return slices.ContainsFunc(in.Identities, func(other api.Identity) bool {
		return other.Asked == id.Asked && (other.Number < id.Number || other.Impressions > 0)
	})
}
