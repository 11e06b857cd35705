// What did not count toward a cap, by seller.

import { code, soft, table } from "./dom.js";
import { number, percent } from "./format.js";

const most = 15;
const rest = (shown, total) => total > shown && soft(`and ${number(total - shown)} more, which capline sellers lists`);
const share = (field) => (s) => (s[field] > 0 ? `${number(s[field])} (${percent(s[field], s.events)})` : soft("0"));
const troubleOf = (s) => (s.duplicates + s.reused_tokens + s.context_only + s.unregistered + s.dead_letters) / Math.max(s.events, 1);

/** Lists first the sellers that lose the largest share, so that a small one is not hidden. */
export function talliesTable(sellers) {
  return [table([
    ["Seller", (s) => (s.seller_agent_url === "unknown" ? soft("not registered") : s.seller_agent_url)],
    ["Events", (s) => number(s.events), "end"],
    ["Duplicates", share("duplicates"), "end"],
    ["Reused tokens", share("reused_tokens"), "end"],
    ["Context only", share("context_only"), "end"],
    ["Unregistered", share("unregistered"), "end"],
    ["Dead letters", share("dead_letters"), "end"],
    ["Unusable identities", (s) => Object.entries(s.unusable_identities ?? {}).map(([type, n]) => `${number(n)} ${type}`).join(", ") || soft("0"), "end"],
  ], sellers.toSorted((a, b) => troubleOf(b) - troubleOf(a)).slice(0, most)), rest(most, sellers.length)];
}

export function unregisteredTable({ unregistered_packages: packages, unregistered_packages_total: total }) {
  const meant = ({ near, seller_agent_url: seller }) => near && (near.seller_agent_url === seller ? code(near.package_id) : near.seller_agent_url);
  return [table([
    ["Package", (p) => code(p.package_id)],
    ["Seller", (p) => p.seller_agent_url],
    ["Did you mean", meant],
    ["Events", (p) => number(p.events), "end"],
  ], packages.slice(0, most)), rest(most, total)];
}
