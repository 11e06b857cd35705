// What the pages about identities share.

import { field, input } from "./dom.js";
import { words } from "./format.js";

export const identityFields = () => [
  field("Identities", input("identities", "", { required: true, placeholder: "rampid:abc id5:def" }), { wide: true }),
  field("Seller", input("seller_agent_url", "", { placeholder: "for publisher_first_party" })),
];

export const identitiesBody = ({ identities, seller_agent_url: seller }) => ({ identities: words(identities), seller_agent_url: seller.trim() || undefined });

const causes = { shared: "Shared by strangers", placeholder: "A placeholder for “no id”" };
export const causeOf = ({ cause }) => causes[cause] ?? "An operator's decision";
