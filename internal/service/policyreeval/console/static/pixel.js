// Builds a tag, and checks a pixel's URL.

import { api } from "./api.js";
import { badge, button, card, code, empty, field, form, h, heading, inline, input, notes, notice, results, row, select, soft, submit, textarea } from "./dom.js";

export function pixel(signal) {
  const tools = results(signal);
  tools.show(async () => {
    const { pixel_url: base, tag_problem: noTags, check_problem: noChecks } = await api("GET", "pixel", { signal });
    const off = (problem, command) => empty("Not set up here", `${problem}. `, code(command), " does the same, wherever those settings are.");
    return h("div", { class: "columns" },
      card("Build a tag", null, noTags ? off(noTags, "capline tag") : tagBuilder(signal, base)),
      card("Check a pixel", soft("Counts nothing"), noChecks ? off(noChecks, "capline check") : checker(signal)));
  });
  return [heading("Pixel"), tools];
}

function tagBuilder(signal, base) {
  const outcome = results(signal);
  const build = (values) => outcome.show(async (signal) => tagOf(await api("POST", "pixel/tag", {
    body: Object.fromEntries(Object.entries(values).map(([name, value]) => [name, value.trim()])), signal,
  })), query);
  const query = form(build,
    field("Seller", input("seller_agent_url", "", { required: true, placeholder: "https://seller.example/" })),
    row(field("Package id", input("package_id", "", { placeholder: "all of the seller's" })),
      field("Macros", select("dialect", "adcp", [["adcp", "AdCP"], ["gam", "Google Ad Manager"], ["vast", "VAST"]]))),
    field("Address of ingest", input("pixel_url", base, { required: true, placeholder: "https://px.example" })),
    row(submit("Build")));
  // A tag for other values must not be copied by mistake.
  query.addEventListener("input", outcome.clear);
  return [query, outcome];
}

function tagOf({ url, registered }) {
  const text = textarea("tag", url, { readonly: true, rows: 6 });
  // Browsers give a clipboard only to HTTPS and localhost.
  const copy = button(navigator.clipboard ? "Copy" : "Select", () => {
    text.select();
    navigator.clipboard?.writeText(url).then(() => (copy.textContent = "Copied"));
  });
  return [!registered && notice("warn", "The catalog has no such package. Its impressions are kept, and count once it is registered."), field("Tag", text), row(copy)];
}

function checker(signal) {
  const outcome = results(signal);
  const query = form((body) => outcome.show(async (signal) => verdictOf(await api("POST", "pixel/check", { body, signal })), query),
    field("URL", textarea("url", "", { required: true, rows: 6, placeholder: "https://px.example/imp?seller=…" }), { hint: "As it was fired, with its macros filled." }),
    row(submit("Check")));
  query.addEventListener("input", outcome.clear);
  return [query, outcome];
}

function verdictOf(v) {
  const facts = [["Seller", v.seller_agent_url], ["Package", v.package_id], ["Impression", v.impression_id], ["Country", v.country], ...(v.identities ?? []).map((key) => ["Identity", key])];
  const tone = v.status !== 200 ? "bad" : v.fate === "counts" ? "good" : "warn";
  return [
    h("p", {}, badge(`${v.status} ${v.result}`, tone), " ", v.why),
    notes(v.notes),
    h("div", {}, facts.filter(([, value]) => value).map(([name, value]) => h("p", {}, inline(soft(name), code(value))))),
  ];
}
