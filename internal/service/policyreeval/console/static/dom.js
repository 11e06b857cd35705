// The parts that pages are built of. Every string becomes a text node, never markup.

/** Makes an element. Properties named on… are listeners, and style is an object. */
export function h(tag, properties = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(properties)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") Object.assign(element.style, value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, children);
}

/** Replaces an element's children, and leaves out false, null and undefined. */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child !== false && child != null));
  return element;
}

export const stack = (...children) => h("div", { class: "stack" }, children);
export const row = (...children) => h("div", { class: "row" }, children);
export const inline = (...children) => h("span", { class: "inline" }, children);
export const soft = (...children) => h("span", { class: "soft" }, children);
export const code = (text) => h("code", {}, text);
export const badge = (text, tone = "") => h("span", { class: `badge ${tone}` }, text);
export const notice = (tone, ...children) => h("p", { class: `notice ${tone}`, role: tone === "bad" ? "alert" : "status" }, children);
export const empty = (title, ...advice) => h("p", { class: "empty" }, h("strong", {}, title), advice);
export const notes = (sentences) => sentences?.length > 0 && h("ul", { class: "notes" }, sentences.map((text) => h("li", {}, text)));
export const button = (text, onclick, kind = "") => h("button", { type: "button", class: kind, onclick }, text);
export const submit = (text) => h("button", { class: "primary" }, text);
export const heading = (title, ...aside) => h("div", { class: "spread" }, h("h1", { tabindex: -1 }, title), aside);
export const labelLink = (label) => h("a", { class: "mono", href: `#/report/${encodeURIComponent(label)}` }, label);

export function card(title, aside, ...children) {
  return h("section", { class: "card" }, title && h("div", { class: "spread" }, h("h2", {}, title), aside), children);
}

/** A row of headline numbers, each {name, value, detail, bad}. */
export function figures(...all) {
  return h("dl", { class: "figures" }, all.map(({ name, value, detail, bad }) =>
    h("div", {}, h("dt", {}, name), h("dd", { class: bad ? "value bad" : "value" }, value), detail && h("dd", { class: "soft" }, detail))));
}

/** A table of items. Each column is [heading, cell(item), class]. */
export function table(columns, items) {
  return h("table", {},
    h("thead", {}, h("tr", {}, columns.map(([name, , kind]) => h("th", { scope: "col", class: kind }, name || h("span", { class: "unseen" }, "Actions"))))),
    h("tbody", {}, items.map((item) => h("tr", {}, columns.map(([name, cell, kind]) => h("td", { class: kind, "data-heading": name }, cell(item)))))));
}

export function field(name, control, { hint, wide } = {}) {
  return h("label", { class: wide ? "field wide" : "field" }, h("span", {}, name), control, hint && h("small", {}, hint));
}

const verbatim = { autocomplete: "off", autocapitalize: "off", spellcheck: "false" };
export const input = (name, value, properties) => h("input", { name, value, ...verbatim, ...properties });
export const textarea = (name, text, properties) => h("textarea", { name, ...verbatim, ...properties }, text);
export const checkbox = (name, checked, text) => h("label", { class: "check" }, h("input", { type: "checkbox", name, checked }), text);

/** A menu of [value, text] pairs. */
export function select(name, chosen, options) {
  return h("select", { name }, options.map(([value, text]) => h("option", { value, selected: value === chosen }, text)));
}

/** A form that passes its values to onSubmit. */
export function form(onSubmit, ...children) {
  const element = h("form", {
    onsubmit(event) {
      event.preventDefault();
      for (const control of element.elements) control.removeAttribute("aria-invalid");
      onSubmit(Object.fromEntries(new FormData(element)));
    },
  }, children);
  return element;
}

/** Shows an error of the API, and marks the control of the field that it names. */
export function failure(error, within) {
  const names = error.field?.split(/[.[\]]+/) ?? [];
  const control = [...(within?.elements ?? [])].find((control) => control.name && names.includes(control.name));
  control?.setAttribute("aria-invalid", "true");
  control?.focus();
  const name = control?.labels[0]?.firstChild.textContent;
  return notice("bad", name && `${name}: `, error.message);
}

/**
 * A place for the results of requests. show(work) fills it with what
 * work(signal, progress) returns, or with its error. A newer call, clear() or
 * the page's end cancels an older one, so a slow answer never replaces a newer.
 */
export function results(pageSignal) {
  const element = h("div", { class: "stack", "aria-live": "polite" });
  let current;
  const cancel = () => current?.abort();
  const working = (done, total) => fill(element, h("p", { class: "empty" }, "Working… ", total > 0 && h("progress", { value: done, max: total })));
  return Object.assign(element, {
    clear() {
      cancel();
      fill(element);
    },
    async show(work, within) {
      cancel();
      current = new AbortController();
      const signal = AbortSignal.any([pageSignal, current.signal]);
      // A quick answer should not flicker.
      const slow = setTimeout(() => signal.aborted || working(), 250);
      try {
        const content = await work(signal, working);
        if (!signal.aborted) fill(element, content);
      } catch (error) {
        if (!signal.aborted) fill(element, failure(error, within));
      } finally {
        clearTimeout(slow);
      }
    },
  });
}
