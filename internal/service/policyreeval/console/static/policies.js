// The list of policies, and their form.

import { api } from "./api.js";
import { checkbox, field, h, input, labelLink, row, select, soft } from "./dom.js";
import { listPage, statusBadge } from "./list.js";

const cooldownUnits = ["seconds", "minutes", "hours", "days", "weeks"];
const windowUnits = [...cooldownUnits, "months", "campaign"];
const perChoices = [["individuals", "Person, with linked identities"], ["", "Identity"]];
const unitMenu = (name, chosen, units) => select(name, chosen, units.map((unit) => [unit, unit]));
const wholeNumber = (name, value, properties) => input(name, value, { type: "number", min: 1, ...properties });
const utcInput = (name, time) => input(name, time && new Date(time).toISOString().slice(0, 19), { type: "datetime-local", step: 1 });
const utcOf = (text) => (text ? new Date(`${text}Z`).toISOString() : undefined);

function fields(policy) {
  const { fcap_key: label, window = { interval: 1, unit: "days" }, suppress, active = true } = policy ?? {};
  const per = policy ? policy.per ?? "" : "individuals";
  // AdCP's other values mean the same as none. A policy that has one keeps it.
  const choices = perChoices.some(([value]) => value === per) ? perChoices : [...perChoices, [per, `Identity (${per})`]];
  const unit = unitMenu("unit", window.unit, windowUnits);
  const length = field("Window", wholeNumber("window", window.interval));
  const flight = row(field("Starts (UTC)", utcInput("starts_at", policy?.starts_at), { wide: true }), field("Ends (UTC)", utcInput("ends_at", policy?.ends_at), { wide: true }));
  const adapt = () => {
    length.hidden = unit.value === "campaign";
    flight.hidden = !length.hidden;
  };
  unit.addEventListener("input", adapt);
  adapt();
  return [
    field("Label", input("fcap_key", label, { required: true, readonly: Boolean(policy), placeholder: "campaign:42" })),
    row(field("Most impressions", wholeNumber("max_impression_count", policy?.max_impression_count, { placeholder: "no maximum" })), length, field("Window unit", unit)),
    flight,
    row(field("Cooldown", wholeNumber("suppress", suppress?.interval, { placeholder: "none" })),
      field("Cooldown unit", unitMenu("suppress_unit", suppress?.unit ?? "minutes", cooldownUnits)),
      field("Time zone", input("time_zone", policy?.time_zone, { placeholder: "UTC", list: "zones" }))),
    h("datalist", { id: "zones" }, Intl.supportedValuesOf("timeZone").map((value) => h("option", { value }))),
    field("Count for each", select("per", per, choices)),
    checkbox("strict", policy?.strict, "Strict: offer no more packages than impressions are left"),
    soft("Counting for a person and strict work only with Capline's identity-match. Strict costs delivery, since sellers have fewer packages to choose from: " +
      "6% in a simulation, and 31% when all of a user's visits came within a minute."),
    checkbox("active", active, "Active"),
  ];
}

function read(values) {
  // What the form leaves empty is undefined, so that it replaces the old value.
  const empty = { max_impression_count: undefined, window: undefined, starts_at: undefined, ends_at: undefined, suppress: undefined };
  const policy = { ...empty, fcap_key: values.fcap_key.trim(), time_zone: values.time_zone.trim() || undefined, active: Boolean(values.active) };
  Object.assign(policy, { per: values.per || undefined, strict: values.strict ? true : undefined });
  if (values.max_impression_count) {
    const campaign = values.unit === "campaign";
    policy.max_impression_count = Number(values.max_impression_count);
    policy.window = { interval: campaign ? 1 : Number(values.window), unit: values.unit };
    if (campaign) Object.assign(policy, { starts_at: utcOf(values.starts_at), ends_at: utcOf(values.ends_at) });
  }
  if (values.suppress) policy.suppress = { interval: Number(values.suppress), unit: values.suppress_unit };
  return policy;
}

const kind = {
  noun: "policy",
  plural: "policies",
  searchHint: "Search labels",
  advice: "A policy limits how often one user sees the packages that carry its label.",
  columns: [["Label", (p) => labelLink(p.fcap_key)], ["Limit", (p, page) => page.descriptions[p.fcap_key]], ["State", statusBadge]],
  name: (policy) => policy.fcap_key,
  phrase: (description) => description,
  identify: ({ fcap_key }) => ({ fcap_key }),
  request: (method, policy) => api(method, `policies/${encodeURIComponent(policy.fcap_key)}`, { body: method === "PUT" ? policy : undefined }),
  fields,
  read,
};

export const policies = (signal) => listPage(signal, "Policies", kind);
