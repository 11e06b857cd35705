// Signs in, and shows the page that the address names.

import { api, session } from "./api.js";
import { blocks } from "./blocks.js";
import { code, field, fill, form, h, input, results, submit } from "./dom.js";
import { history } from "./history.js";
import { inspect } from "./inspect.js";
import { overview } from "./overview.js";
import { packages } from "./packages.js";
import { pixel } from "./pixel.js";
import { policies } from "./policies.js";
import { report } from "./report.js";

// A page is a function of a signal, which ends when it is left, and the rest of its address.
const pages = new Map(Object.entries({ overview, policies, packages, report, inspect, pixel, blocks, history }));
const titleOf = (name) => name[0].toUpperCase() + name.slice(1);

const [main, nav, signOut] = ["main", "nav", "#sign-out"].map((selector) => document.querySelector(selector));
let visit;

function signIn(signal) {
  const outcome = results(signal);
  const attempt = (token) => outcome.show(async () => {
    const wrong = new Error("That is not this deployment's admin token.");
    // A header cannot hold other characters, and fetch would fail as if the server were down.
    if (/[^ -~]/.test(token)) throw wrong;
    await api("GET", "traffic", { token }).catch((error) => {
      throw error.status === 401 ? wrong : error;
    });
    session.start(token);
    render();
  });
  return h("section", { class: "card sign-in" }, h("h1", {}, "Sign in"),
    form(({ token }) => attempt(token.trim()),
      field("Admin token", input("token", "", { type: "password", required: true }),
        { hint: ["The value of ", code("CAPLINE_ADMIN_TOKEN"), ". Under ", code("capline dev"), ", ", code("capline dev-settings"), " prints it. It stays in this tab."] }),
      outcome, submit("Sign in")));
}

function address() {
  const [, name, rest = ""] = location.hash.split("/");
  try {
    return pages.has(name) ? [name, decodeURIComponent(rest)] : ["overview"];
  } catch {
    return [name];
  }
}

function render() {
  visit?.abort();
  visit = new AbortController();
  nav.hidden = signOut.hidden = !session.token;
  if (!session.token) {
    document.title = "Sign in · Capline";
    fill(main, signIn(visit.signal)).querySelector("input").focus();
    return;
  }
  const [current, rest] = address();
  document.title = `${titleOf(current)} · Capline`;
  fill(nav, [...pages.keys()].map((name) => h("a", { href: `#/${name}`, "aria-current": name === current && "page" }, titleOf(name))));
  fill(main, pages.get(current)(visit.signal, rest)).querySelector("h1").focus();
}

signOut.addEventListener("click", session.end);
addEventListener("signedout", render);
addEventListener("hashchange", render);
render();
