// What changed and when, newest first.

import { api } from "./api.js";
import { button, card, empty, heading, labelLink, results, row, table } from "./dom.js";
import { counted, dateTime } from "./format.js";
import { causeOf } from "./identities.js";

function subjectOf(change) {
  if (change.fcap_key) return labelLink(change.fcap_key);
  if (change.package_id) return `${change.seller_agent_url} ${change.package_id}`;
  return change.identities ? counted(change.identities, "key") : "all cap state";
}

export function history(signal) {
  const list = results(signal);
  const turnTo = (before) => list.show(async (signal) => {
    const { changes, next } = await api("GET", "history", { query: { before, limit: 50 }, signal });
    return [
      changes.length === 0 ? empty("No changes") : table([
        ["Revision", (c) => c.revision],
        ["Time", (c) => dateTime(c.at)],
        ["Change", (c) => c.kind.replace("_", " ")],
        ["Of", subjectOf],
        ["Cause", (c) => c.kind === "block" && causeOf(c)],
      ], changes),
      (before || next) && row(before && button("Newest", () => turnTo()), next && button("Older", () => turnTo(next))),
    ];
  });
  turnTo();
  return [heading("History"), card(null, null, list)];
}
