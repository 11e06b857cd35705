// The identities that count as never sent.

import { api } from "./api.js";
import { button, card, checkbox, code, empty, form, h, heading, notice, results, row, soft, submit, table } from "./dom.js";
import { counted, dateTime } from "./format.js";
import { causeOf, identitiesBody, identityFields } from "./identities.js";

export function blocks(signal) {
  const [said, list] = [results(signal), results(signal)];

  const change = (path, body, describe, within) => said.show(async (signal) => {
    const answer = await api("POST", path, { body, signal });
    within?.reset();
    await turnTo();
    return notice("good", answer.changed ? describe(answer) : `Nothing changed: already ${path}ed.`);
  }, within);

  const unblockButton = ({ key, cause }) => cause !== "placeholder" && h("button", {
    class: "quiet",
    "aria-label": `Unblock ${key}`,
    onclick: () => change("unblock", { identities: [key] }, () => "Unblocked. It counts from now on, and is never blocked automatically again."),
  }, "Unblock");

  const turnTo = (after) => list.show(async (signal) => {
    const page = await api("GET", "blocks", { query: { after, limit: 50 }, signal });
    if (page.blocks.length === 0) return empty("No identity is blocked", "Capline blocks one that has arrived with more than 1,000 different others.");
    return [
      table([["Key", (b) => code(b.key)], ["Since", (b) => dateTime(b.blocked_at)], ["Cause", causeOf], ["", unblockButton, "end"]], page.blocks),
      soft("An unblocked identity counts from then on, and is never blocked automatically again."),
      (after || page.next) && row(after && button("First", () => turnTo()), page.next && button("Next", () => turnTo(page.next))),
    ];
  });

  const agreed = checkbox("agreed", false, "Forget their impressions so far, for good");
  agreed.control.required = true;
  const blocked = ({ identities, impressions }) => `Blocked ${counted(identities, "key")}, and removed ${counted(impressions, "impression")}.`;
  const query = form((values) => change("block", identitiesBody(values), blocked, query), row(identityFields()), row(agreed, submit("Block")));

  turnTo();
  return [heading("Blocked identities"), said, card(null, null, list), card("Block identities", null, query)];
}
