// Rate, lag, refusals, sweeps and what did not count, kept up to date.

import { api } from "./api.js";
import { columnChart, legend } from "./charts.js";
import { badge, card, code, empty, failure, figures, fill, h, heading, inline, notice, soft, stack, table } from "./dom.js";
import { clock, counted, duration, number } from "./format.js";
import { talliesTable, unregisteredTable } from "./tallies.js";

// The server keeps 100 samples, 3 s apart.
const samples = 100;
const sampleSeconds = 3;

export function overview(signal) {
  const [top, refusals, sweeps, tallies] = [stack(), stack(), stack(), stack()];
  poll(signal, "traffic", top, (traffic) => {
    fill(top, trafficOf(traffic));
    fill(refusals, refusalsOf(traffic));
  });
  poll(signal, "sweeps", sweeps, (status) => fill(sweeps, sweepsOf(status)));
  const yesterday = new Date(Date.now() - 86_400_000).toISOString().slice(0, 10);
  poll(signal, "tallies", tallies, (answer) => fill(tallies, talliesOf(answer)), { query: { from: yesterday }, seconds: 5 });
  return [heading("Overview"), top, h("div", { class: "columns" },
    card("Refused pixels", null, refusals), card("Sweeps", null, sweeps)), tallies];
}

/** Draws a resource whenever it changes, and keeps trying after an error. */
async function poll(signal, path, errorPlace, draw, { query, seconds = 1 } = {}) {
  for (let shown; !signal.aborted; await new Promise((wake) => setTimeout(wake, 1000 * seconds))) {
    if (document.hidden && shown) continue;
    const answer = await api("GET", path, { query, signal }).catch((error) => error);
    const text = answer instanceof Error ? answer.message : JSON.stringify(answer);
    if (text === shown || signal.aborted) continue;
    shown = text;
    if (answer instanceof Error) fill(errorPlace, failure(answer));
    else draw(answer);
  }
}

function lagOf(name, lag) {
  if (!lag) return { name, value: "–" };
  const value = lag.seconds >= sampleSeconds * samples ? "over 5 min" : lag.seconds > 0 ? duration(lag.seconds) : `< ${sampleSeconds} s`;
  return { name, value, detail: `${counted(lag.records, "event")} waiting`, bad: lag.seconds >= 30 };
}

function trafficOf({ rates, lags, kafka_problem: problem, ingest_instances: instances }) {
  const now = rates.at(-1);
  const unknown = Array(Math.max(0, samples - rates.length)).fill({ first: 0 });
  const columns = rates.map(({ at, accepted, refused }) =>
    ({ first: accepted, second: refused, title: `${clock(at)}: ${number(accepted)} accepted, ${number(refused)} refused` }));
  const peak = Math.max(0, ...rates.map((rate) => rate.accepted));
  const quiet = rates.every(({ accepted, refused }) => accepted + refused === 0);
  return [
    problem && notice("bad", `Kafka cannot be read, so the rate and the lag are out of date: ${problem}`),
    figures(
      { name: "Pixels a second", value: now ? number(now.accepted) : "–", detail: `peak ${number(peak)}` },
      { name: "Refused a second", value: now && instances ? number(now.refused) : "–", detail: instances ? `${counted(instances, "instance")} of ingest` : "not known", bad: now?.refused > 0 },
      lagOf("Lag of counting", lags[0]), lagOf("Lag of capping", lags[1])),
    card("Pixels a second", legend(["first", "Accepted"], ["second", "Refused"]), quiet
      ? empty("No pixels in the last minutes", "Traffic a tag from the ", h("a", { href: "#/pixel" }, "Pixel"), " page, or run ", code("capline simulate"), ".")
      : columnChart([...unknown, ...columns], ["5 min ago", "now"], `Pixels a second over five minutes, with a peak of ${number(peak)}`)),
  ];
}

function refusalsOf({ refusals, ingest_problem: problem, ingest_instances: instances }) {
  const most = 12;
  return [
    problem && notice("warn", instances ? `Some are missing. ${problem}` : `Refusals are counted by ingest, and cannot be read. ${problem}`),
    refusals.length > 0 && table([
      ["Reason", (r) => code(r.reason)],
      ["Seller", (r) => (r.seller === "other" ? soft("unverified") : r.seller)],
      ["5 min", (r) => number(r.recent), "end"],
      ["Since start", (r) => number(r.total), "end"],
    ], refusals.slice(0, most)),
    refusals.length > most && soft(`and ${number(refusals.length - most)} rarer ones`),
    !problem && refusals.length === 0 && empty("None", "Ingest has refused nothing since it started."),
  ];
}

function talliesOf(tallies) {
  return [
    card("Not counted, by seller", soft(`Since ${tallies.from}, in UTC`),
      tallies.sellers.length > 0 ? talliesTable(tallies.sellers) : empty("No events", "A pixel that got a 200 and does not count toward a cap shows here.")),
    tallies.unregistered_packages.length > 0 && card("Packages that are not registered", soft("Their impressions are kept, and count once they are"), unregisteredTable(tallies)),
  ];
}

function scopeOf(sweep) {
  if (sweep.full) return "everyone";
  return sweep.labels === 0 && sweep.identities_erased > 0 ? counted(sweep.identities_erased, "erasure") : counted(sweep.labels, "label");
}

function stateOf(sweep, swept) {
  if (sweep.finished_at) return sweep.to_revision > swept ? badge("Writing", "warn") : badge("Done", "good");
  if (sweep.users_done === 0) return badge("Starting", "warn");
  return inline(h("progress", { value: sweep.users_done, max: sweep.users_total }), `${duration(Math.ceil(sweep.seconds_left))} left`);
}

const restoreStages = {
  planning: "waiting for an exposure worker",
  windows: "counting what the active policies need",
  history: "counting older impressions",
  sweeping: "checking users' caps",
};

function restoreOf({ stage, done, total, withholding }) {
  const progress = total > 0 ? `, ${number(done)} of ${number(total)}` : "";
  const effect = withholding ? "Caps may be missing, so Identity Match withholds packages that have a policy." : "Caps hold again.";
  return notice("warn", `Valkey has lost data, and is being restored: ${restoreStages[stage]}${progress}. ${effect}`);
}

function sweepsOf({ revision, swept_revision: swept, sweeps, restore }) {
  return [
    Boolean(restore) && restoreOf(restore),
    swept < revision && notice("warn", `Cap state is ${counted(revision - swept, "change")} behind the catalog.`),
    sweeps.length === 0 ? empty("None yet", "A sweep updates users' caps after each change to a policy or a package.") : table([
      ["Started", (s) => clock(s.started_at)],
      ["For", scopeOf],
      ["Users", (s) => (s.finished_at ? number(s.users_done) : `${number(s.users_done)} of ${number(s.users_total)}`), "end"],
      ["Changed", (s) => number(s.entries_raised + s.entries_lowered), "end"],
      ["State", (s) => stateOf(s, swept), "end"],
    ], sweeps.slice(0, 5)),
  ];
}
