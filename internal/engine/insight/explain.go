package insight

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"example.com/capline/internal/engine/logformat"
	"example.com/capline/pkg/api"
	"example.com/capline/pkg/catalog"
	"example.com/capline/pkg/identity"
	"example.com/capline/pkg/policy"
)

// explain puts a standing into words. through is the linked identities on which its cap rests.
func (in *inspector) explain(s api.Standing, through []identity.Key) string {
	p, until := s.Policy, Clock(s.Until, s.Policy.TimeZone)
	switch {
	case p.Status == policy.Paused && s.State == api.Free:
		return "The policy is paused. Resuming it now would not cap this user."
	case p.Status == policy.Paused:
		return fmt.Sprintf("The policy is paused. Resuming it now would cap this user until %s.", until)
	case s.State == api.Free:
		return strings.Join(append([]string{in.whyFree(s)}, in.linkedCaps(s.Label)...), " ")
	}
	sentences := []string{fmt.Sprintf("Capped until %s: the window holds %s, and the maximum is %d.", until, impressions(s.Count), p.Max)}
	if s.State == api.CoolingDown {
		sentences[0] = fmt.Sprintf("Capped until %s by the cooldown of %s after the impression at %s.", until, p.Suppress, Clock(s.CappedBy, p.TimeZone))
	}
	if s.Linked > 0 {
		sentences = append(sentences, fmt.Sprintf("That includes %s of %s, which you did not ask about: the impression at %s shows that it is the same user.",
			impressions(s.Linked), in.names(through), Clock(s.CappedBy, p.TimeZone)))
	}
	if capped := in.cappedOn(s.Label, in.asked); len(capped) < len(in.asked) {
		sentences = append(sentences, fmt.Sprintf("The cap holds only for requests that carry %s.", in.names(capped)))
	}
	if len(in.snapshot.Fields(s.Label)) == 0 {
		sentences = append(sentences, "No active package has this label now, so the cap holds nothing back.")
	}
	return strings.Join(sentences, " ")
}

func (in *inspector) whyFree(s api.Standing) string {
	switch p := s.Policy; {
	case p.Max == 0:
		return fmt.Sprintf("The cooldown of %s after the last impression, at %s, is over.", p.Suppress, Clock(millisecondOf(in.byLabel[s.Label][0].At), p.TimeZone))
	case p.Window.Unit == policy.Campaign && !in.At.Before(p.EndsAt):
		return fmt.Sprintf("The campaign ended at %s, and its cap with it.", Clock(p.EndsAt, p.TimeZone))
	case p.Window.Unit == policy.Campaign && in.At.Before(p.StartsAt):
		return fmt.Sprintf("The campaign starts at %s, and nothing counts before that.", Clock(p.StartsAt, p.TimeZone))
	case s.Count >= p.Max:
		return fmt.Sprintf("Together these identities have %s in the window, and the maximum is %d. They are not capped, because no impression has "+
			"carried them together since they reached it. The next one that does will cap them.", impressions(s.Count), p.Max)
	default:
		return fmt.Sprintf("The window holds %s, and the maximum is %d: %d more will reach it.", impressions(s.Count), p.Max, p.Max-s.Count)
	}
}

// linkedCaps explains refusals that the asked identities alone would not get.
func (in *inspector) linkedCaps(label policy.Label) []string {
	capped := in.cappedOn(label, in.linked)
	if len(capped) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("A request that also carries %s is refused, because that linked identity is capped.", in.names(capped))}
}

func (in *inspector) cappedOn(label policy.Label, keys []identity.Key) []identity.Key {
	return slices.DeleteFunc(slices.Clone(keys), func(key identity.Key) bool { return cappedUntil(in.caps.Of(key), label) == 0 })
}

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
		note("No impression has carried %s together with another identity that you asked about, so Capline has not yet counted them as one user. "+
			"The counts here add them up, as the first impression that carries them together will.", in.names(apart))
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

// names writes "#1", or "#1, #2 or #3".
func (in *inspector) names(keys []identity.Key) string {
	names := make([]string, len(keys))
	for i, key := range keys {
		names[i] = fmt.Sprintf("#%d", in.number(key))
	}
	if last := len(names) - 1; last > 0 {
		return strings.Join(names[:last], ", ") + " or " + names[last]
	}
	return strings.Join(names, "")
}

func impressions(n int) string {
	if n == 1 {
		return "1 impression"
	}
	return fmt.Sprintf("%d impressions", n)
}

// Clock writes a time for people, in a policy's time zone. A name that is no zone gives UTC.
func Clock(t time.Time, zone string) string {
	location, err := policy.LoadZone(zone)
	if err != nil {
		location = time.UTC
	}
	return t.In(location).Format(time.DateTime + " MST")
}

// isSpareKey reports whether an identity with several keys, such as an address, has another that says more: an earlier one, or one with impressions.
func (in *inspector) isSpareKey(id api.Identity) bool {
	return slices.ContainsFunc(in.Identities, func(other api.Identity) bool {
		return other.Asked == id.Asked && (other.Number < id.Number || other.Impressions > 0)
	})
}
