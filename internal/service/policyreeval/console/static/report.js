// A label's delivery, reach, frequency and over-delivery.

import { api } from "./api.js";
import { columnChart, legend, meter, ticksOf } from "./charts.js";
import { card, empty, field, figures, fill, form, h, heading, inline, input, labelLink, notes, results, row, soft, submit, table } from "./dom.js";
import { counted, number, percent } from "./format.js";
import { talliesTable } from "./tallies.js";

export function report(signal, label) {
  const outcome = results(signal);
  const suggestions = h("datalist", { id: "labels" });
  const labelsLike = async (q) => (await api("GET", "policies", { query: { q, limit: 20 }, signal })).policies.map((policy) => policy.fcap_key);
  // Suggestions are a convenience, and the report shows any error.
  const suggest = ({ target }) => labelsLike(target.value).then((labels) => fill(suggestions, labels.map((value) => h("option", { value }))), () => {});

  function load({ fcap_key: typed, from, to }) {
    const path = encodeURIComponent(typed.trim());
    history.replaceState(null, "", `#/report/${path}`);
    outcome.clear();
    outcome.show(async (signal, onProgress) => reportOf(await api("GET", `reports/${path}`, { query: { from, to }, signal, onProgress })), query);
  }
  const query = form(load, row(
    field("Label", input("fcap_key", label, { required: true, list: "labels", placeholder: "campaign:42", oninput: suggest, onfocus: suggest }), { wide: true }),
    field("From", input("from", "", { type: "date" })), field("To", input("to", "", { type: "date" })), submit("Show")), suggestions);

  if (label) load({ fcap_key: label });
  else outcome.show(async () => card(null, null, empty("Choose a label", inline((await labelsLike("")).map(labelLink)))));
  return [heading("Report"), query, outcome];
}

const deliveryLegend = () => legend(["first", "Within the cap"], ["second", "Over-delivered for people"]);

function deliveryTable(names, items) {
  const most = 15;
  const share = (n, d) => `${number(n)} (${percent(n, d.impressions)})`;
  return [table([
    ...names,
    ["Delivery", (d) => meter(d.impressions - d.over_delivered_people, d.over_delivered_people, items[0].impressions)],
    ["Impressions", (d) => number(d.impressions), "end"],
    ["Context only", (d) => number(d.context_only), "end"],
    ["Over: people", (d) => share(d.over_delivered_people, d), "end"],
    ["Over: identities", (d) => share(d.over_delivered, d), "end"],
    ["Late", (d) => number(d.over_delivered_late), "end"],
  ], items.slice(0, most)), items.length > most && soft(`and ${number(items.length - most)} smaller ones, which capline report --csv lists`)];
}

function daysOf({ days }) {
  const columns = days.map(({ day, impressions, over_delivered_people: over }) =>
    ({ first: impressions - over, second: over, title: `${day}: ${counted(impressions, "impression")}, ${number(over)} over the cap` }));
  const names = days.map(({ day }) => new Date(day).toLocaleDateString("en", { month: "short", day: "numeric", timeZone: "UTC" }));
  return columnChart(columns, ticksOf(names, 7), columns.map((column) => column.title).join(". "));
}

/** who is "people" or "identities", and one is its singular. */
function frequencyOf({ frequency }, who, one) {
  if (frequency.length === 0) return empty("No identities", "Every impression was context-only.");
  const names = frequency.map(({ from, to }) => (from === to ? `${from}` : to > from ? `${from}–${to}` : `${from}+`));
  const columns = frequency.map((bar, i) => ({ first: bar[who], title: `Seen ${names[i]} times: ${counted(bar[who], one, who)}` }));
  // The buckets are uneven, so each needs its own tick.
  const ticks = frequency.map(({ from, to }) => (from === to ? `${from}` : `${from}+`));
  return columnChart(columns, ticks, columns.map((column) => column.title).join(". "));
}

function reportOf(r) {
  const limit = r.policy_description ?? "no policy";
  const scope = soft(`${r.fcap_key}: ${limit}. ${r.from} to ${r.to}, in ${r.time_zone}.`);
  const tallies = r.tallies.length > 0 && card("Not counted, by seller", soft("All of their packages; days in UTC"), talliesTable(r.tallies));
  if (r.impressions === 0) return [scope, card(null, null, empty("No impressions in these days", "They show here seconds after their pixels fire.")), tallies];
  return [
    scope,
    figures(
      { name: "Impressions", value: number(r.impressions), detail: `${number(r.context_only)} context only` },
      { name: "People reached", value: number(r.people_reached), detail: counted(r.identities_reached, "identity", "identities") },
      { name: "Capped now", value: number(r.identities_capped), detail: "identities" },
      { name: "Over-delivered", value: number(r.over_delivered_people), bad: r.over_delivered_people > 0,
        detail: `${percent(r.over_delivered_people, r.impressions)} for people; ${percent(r.over_delivered, r.impressions)} for identities` }),
    card("Impressions by day", deliveryLegend(), daysOf(r)),
    h("div", { class: "columns" },
      card("Frequency of people", soft("By their impressions"), frequencyOf(r, "people", "person")),
      card("Frequency of identities", soft("By their impressions"), frequencyOf(r, "identities", "identity"))),
    card("Sellers", deliveryLegend(), deliveryTable([["Seller", (d) => d.seller_agent_url]], r.sellers)),
    card("Packages", null, deliveryTable([["Package", (d) => d.package_id], ["Seller", (d) => d.seller_agent_url]], r.packages)),
    tallies, notes(r.notes),
  ];
}
