// The list of packages, and their form.

import { api } from "./api.js";
import { checkbox, field, inline, input, labelLink, soft, textarea } from "./dom.js";
import { words } from "./format.js";
import { listPage, statusBadge } from "./list.js";

const identify = ({ seller_agent_url, package_id }) => ({ seller_agent_url, package_id });

const kind = {
  noun: "package",
  plural: "packages",
  searchHint: "Search ids, sellers and labels",
  advice: "Register each seller's package with the labels that its impressions count toward.",
  columns: [
    ["Package", (p) => p.package_id],
    ["Seller", (p) => p.seller_agent_url],
    ["Labels", (p) => (p.fcap_keys.length ? inline(p.fcap_keys.map(labelLink)) : soft("none"))],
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
    checkbox("active", p?.active ?? true, "Active"),
  ],
  read: (values) => ({
    seller_agent_url: values.seller_agent_url.trim(), package_id: values.package_id.trim(), fcap_keys: words(values.fcap_keys), active: Boolean(values.active),
  }),
};

export const packages = (signal) => listPage(signal, "Packages", kind);
