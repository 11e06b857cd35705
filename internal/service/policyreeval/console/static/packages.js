// The list of packages, and their form.

import { api } from "./api.js";
import { checkbox, field, inline, input, labelLink, row, select, soft, textarea } from "./dom.js";
import { counted, words } from "./format.js";
import { listPage, statusBadge } from "./list.js";

const identify = ({ seller_agent_url, package_id }) => ({ seller_agent_url, package_id });

const playUnits = ["seconds", "minutes", "hours", "days", "weeks"].map((unit) => [unit, unit]);

const kind = {
  noun: "package",
  plural: "packages",
  searchHint: "Search ids, sellers and labels",
  advice: "Register each seller's package with the labels that its impressions count toward.",
  columns: [
    ["Package", (p) => p.package_id],
    ["Seller", (p) => p.seller_agent_url],
    ["Labels", (p) => (p.fcap_keys.length ? inline(p.fcap_keys.map(labelLink)) : soft("none"))],
    ["Play window", ({ play_window: w }) => (w ? counted(w.interval, w.unit.slice(0, -1)) : soft("default"))],
    ["State", statusBadge],
  ],
  name: (p) => p.package_id,
  phrase: (description) => `a package with ${description}`,
  identify,
  request: (method, p) => api(method, "packages", method === "PUT" ? { body: p } : { query: identify(p) }),
  fields: (p) => [
    field("Seller", input("seller_agent_url", p?.seller_agent_url, { required: true, readonly: Boolean(p), placeholder: "https://seller.example/" })),
    field("Package id", input("package_id", p?.package_id, { required: true, readonly: Boolean(p) })),
    field("Labels", textarea("fcap_keys", p?.fcap_keys.join("\n"), { rows: 3, placeholder: "campaign:42" }), { hint: "One a line. Past impressions keep the labels that they had." }),
    row(field("Play window", input("play_window", p?.play_window?.interval, { type: "number", min: 1, placeholder: "default" })),
      field("Play window unit", select("play_window_unit", p?.play_window?.unit ?? "hours", playUnits))),
    soft("A play window lets one answer be played for that long, as in a stitched stream or a download."),
    checkbox("active", p?.active ?? true, "Active"),
  ],
  read: (values) => ({
    seller_agent_url: values.seller_agent_url.trim(), package_id: values.package_id.trim(), fcap_keys: words(values.fcap_keys), active: Boolean(values.active),
    play_window: values.play_window ? { interval: Number(values.play_window), unit: values.play_window_unit } : undefined,
  }),
};

export const packages = (signal) => listPage(signal, "Packages", kind);
