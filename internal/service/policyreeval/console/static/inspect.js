// Why one user is capped, or not. Identities go only into a request's body, never into an address.

import { api } from "./api.js";
import { legend, timeline } from "./charts.js";
import { badge, card, code, empty, form, h, heading, inline, labelLink, notes, notice, results, row, soft, submit, table } from "./dom.js";
import { counted, dateTime, duration, number } from "./format.js";
import { identitiesBody, identityFields } from "./identities.js";

export function inspect(signal) {
  const outcome = results(signal);
  const query = form(
    (values) => outcome.show(async (signal) => inspectionOf(await api("POST", "inspect", { body: identitiesBody(values), signal })), query),
    row(identityFields(), submit("Inspect")));
  outcome.show(() => card(null, null, empty("Why is this user capped, or not?", "Give their identities as ", code("type:token"), ", as ", code("hashed_email:sam@example.com"), ", or as keys of 32 hex digits.")));
  return [heading("Inspect a user"), query, outcome];
}

const states = { capped: ["Capped", "bad"], cooldown: ["Cooling down", "warn"], free: ["Free", "good"], paused: ["Paused"], no_policy: ["No policy"] };

function timelineOf(standing, impressions, now) {
  const [start, until] = [standing.window_start, standing.capped_until].map((time) => time && Date.parse(time));
  const dots = impressions.filter((i) => i.fcap_keys.includes(standing.fcap_key)).reverse().map((i) =>
    ({ at: Date.parse(i.at), kind: i.counts_toward.includes(standing.fcap_key) ? "counts" : "", title: `${dateTime(i.at)}, ${i.package_id}` }));
  const earliest = Math.min(start ?? now, dots[0]?.at ?? now, now - 1000);
  const to = Math.max(now, until ?? now, dots.at(-1)?.at ?? now);
  // Weeks of history would squeeze a window of minutes to nothing.
  const from = start < now ? Math.max(earliest, start - 2 * (to - start)) : earliest;
  const spans = [start < now && { from: start, to: now, kind: "window" }, until > now && { from: now, to: until, kind: "held" }].filter(Boolean);
  return [
    timeline({ from, to, now, spans, dots: dots.filter((dot) => dot.at >= from), summary: `${counted(dots.length, "impression")} on a timeline` }),
    h("div", { class: "spread" }, soft(dateTime(from)), soft(until > now ? `Lifts in ${duration((until - now) / 1000)}, ${dateTime(until)}` : "Now")),
  ];
}

function standingOf(standing, impressions, now) {
  const { policy, policy_description: description, count } = standing;
  const linked = standing.count_linked > 0 ? `, ${number(standing.count_linked)} through linked identities` : "";
  const tally = policy?.max_impression_count ? `${number(count)} seen${linked}; the limit is ${description}` : [`${number(count)} seen`, policy && `; ${description}`];
  return card(inline(labelLink(standing.fcap_key), badge(...states[standing.state])), soft(tally),
    h("p", {}, standing.explanation), timelineOf(standing, impressions, now));
}

function storedOf({ agrees, entries_wrong: wrong, differences }) {
  const until = (time) => (time ? dateTime(time) : "no entry");
  return !agrees && card("Stored cap state disagrees", soft(counted(wrong, "entry", "entries")),
    notice("warn", "That is usual for a moment after an impression or a change. If it lasts, run ", code("capline reeval --all"), "."),
    table([["Package", (d) => d.field], ["Identity", (d) => `#${d.identity}`], ["Stored", (d) => until(d.stored_until)], ["Expected", (d) => until(d.expected_until)]], differences));
}

function inspectionOf({ at, identities, labels, impressions, impressions_total: total, stored, notes: remarks }) {
  const who = card("Identities", stored.agrees && soft("Stored cap state agrees"), table([
    ["Key", (i) => inline(`#${i.number}`, code(i.key), i.blocked_at && badge("Blocked", "warn"))],
    ["Found", (i) => (i.asked ? "asked about" : "linked: came with one of them")],
    ["Impressions", (i) => number(i.impressions), "end"],
  ], identities));
  const advice = identities.some((i) => i.blocked_at) ? "A blocked identity counts as never sent." : "Check the type before the colon, and the token's spelling.";
  if (total === 0) return [card(null, null, empty("No impressions are remembered", advice)), storedOf(stored), who, notes(remarks)];
  return [
    legend(["dot counts", "Counts"], ["dot", "Outside the window"], ["window", "Window"], ["held", "Capped"]),
    labels.map((standing) => standingOf(standing, impressions, Date.parse(at))), storedOf(stored), notes(remarks), who,
    card("Impressions", soft(total > impressions.length ? `The newest ${number(impressions.length)} of ${number(total)}` : number(total)), table([
      ["Time", (i) => dateTime(i.at)],
      ["Package", (i) => i.package_id ?? soft("not registered")],
      ["Seller", (i) => i.seller_agent_url],
      ["Identities", (i) => i.identities.map((n) => `#${n}`).join(" ")],
      ["Counts toward", (i) => (i.counts_toward.length ? inline(i.counts_toward.map(code)) : soft("nothing"))],
    ], impressions)),
  ];
}
