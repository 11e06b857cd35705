package insight

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"example.com/capline/internal/engine/logformat"
	"example.com/capline/pkg/api"
	"example.com/capline/pkg/identity"
	"example.com/capline/pkg/policy"
)

// grounds is what a standing rests on.
type grounds struct {
	rule *policy.Rule
	// newest is the last impression with the label, and linked those that count through a linked identity.
	newest logformat.Impression
	linked []logformat.Impression
	// withheld says that counting under per or strict gives the cap, and cap state does not.
	withheld bool
}

// explain puts a standing into words.
func (in *inspector) explain(s api.Standing, g grounds) string {
	p, until := s.Policy, Clock(s.Until, s.Policy.TimeZone)
	var sentences []string
	say := func(format string, args ...any) { sentences = append(sentences, fmt.Sprintf(format, args...)) }
	switch {
	case p.Status == policy.Paused && s.State == api.Free:
		return "The policy is paused. Resuming it now would not cap this user."
	case p.Status == policy.Paused:
		return fmt.Sprintf("The policy is paused. Resuming it now would cap this user until %s.", until)
	case s.State == api.Free:
		say("%s", in.whyFree(s, g))
	case s.State == api.CoolingDown:
		say("Capped until %s by the cooldown of %s after the impression at %s.", until, p.Suppress, Clock(s.CappedBy, p.TimeZone))
	default:
		say("Capped until %s: the window holds %s, and the maximum is %d.", until, impressions(s.Count), p.Max)
	}
	switch through := in.linksOn(g.linked); {
	case s.Linked > 0 && p.Per == policy.Individuals:
		say("The policy counts people, so the count includes %s of %s, which you did not ask about.", impressions(s.Linked), through)
	case s.Linked > 0:
		say("That includes %s of %s, which you did not ask about: the impression at %s shows that it is the same user.",
			impressions(s.Linked), through, Clock(s.CappedBy, p.TimeZone))
	}
	if p.CountsWhenAsked() && slices.ContainsFunc(in.countedKeys(*p), in.history.Unreadable) {
		say("A log that the policy needs cannot be read, so identity-match withholds the label's packages whatever the count.")
	}
	switch capped := in.cappedOn(s.Label, in.asked); {
	case s.State == api.Free:
		if s.Left != nil {
			say("The policy is strict: an answer offers at most %d of the label's packages, less what other answers still hold.", *s.Left)
		}
		return strings.Join(append(sentences, in.linkedCaps(s.Label)...), " ")
	case g.withheld:
		say("Only Capline's identity-match finds this, by counting when it is asked: cap state does not show it.")
	case len(capped) < len(in.asked) && p.Per != policy.Individuals:
		say("The cap holds only for requests that carry %s.", in.names(capped))
	}
	if len(in.snapshot.Fields(s.Label)) == 0 {
		say("No active package has this label now, so the cap holds nothing back.")
	}
	return strings.Join(sentences, " ")
}

// countedKeys returns the identities whose logs identity-match reads for a policy with per or strict.
func (in *inspector) countedKeys(p policy.Policy) []identity.Key {
	if p.Per == policy.Individuals {
		return in.person
	}
	return in.asked
}

func (in *inspector) whyFree(s api.Standing, g grounds) string {
	p := s.Policy
	switch {
	case p.Max == 0:
		return fmt.Sprintf("The cooldown of %s after the last impression, at %s, is over.", p.Suppress, Clock(millisecondOf(g.newest.At), p.TimeZone))
	case p.Window.Unit == policy.Campaign && !in.At.Before(p.EndsAt):
		return fmt.Sprintf("The campaign ended at %s, and its cap with it.", Clock(p.EndsAt, p.TimeZone))
	case p.Window.Unit == policy.Campaign && in.At.Before(p.StartsAt):
		return fmt.Sprintf("The campaign starts at %s, and nothing counts before that.", Clock(p.StartsAt, p.TimeZone))
	case s.Count >= p.Max:
		return fmt.Sprintf("Together these identities have %s in the window, and the maximum is %d. They are not capped, because no impression has "+
			"carried them together since they reached it. The next one that does will cap them.", impressions(s.Count), p.Max)
	}
	holds := fmt.Sprintf("The window holds %s, and the maximum is %d", impressions(s.Count), p.Max)
	uncounted := in.inWindow(g.rule, in.ofLinks[s.Label])[s.Linked:]
	switch together := s.Count + len(uncounted); {
	case p.Suppress != policy.Window{}:
		return fmt.Sprintf("%s. The next impression starts a cooldown of %s.", holds, p.Suppress)
	case len(uncounted) == 0:
		return fmt.Sprintf("%s: %d more will reach it.", holds, p.Max-s.Count)
	case together+1 >= p.Max:
		return fmt.Sprintf("%s. Counted with the linked %s it holds %s, and the next one that carries them together will cap this user.",
			holds, in.linksOn(uncounted), impressions(together))
	default:
		return fmt.Sprintf("%s. Counted with the linked %s it holds %s, and %d more will reach it if the last carries them together.",
			holds, in.linksOn(uncounted), impressions(together), p.Max-together)
	}
}

// linksOn names the linked identities that some impressions carry.
func (in *inspector) linksOn(some []logformat.Impression) string {
	carried := map[identity.Key]bool{}
	for _, i := range some {
		for key := range i.Identities.All() {
			carried[key] = true
		}
	}
	keys := slices.DeleteFunc(slices.Clone(in.person[len(in.asked):]), func(key identity.Key) bool { return !carried[key] })
	const most = 5
	if len(keys) > most {
		return fmt.Sprintf("%d identities", len(keys))
	}
	return in.names(keys)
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
