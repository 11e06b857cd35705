// Charts of plain elements, which keep their text sharp at any width.

import { h, inline } from "./dom.js";
import { compact } from "./format.js";

const share = (part, whole) => `${(100 * part) / whole}%`;

/** The least of 2, 4, 6, 8, 10, 20… that holds n, so that half of it is whole too. */
function ceiling(n) {
  const power = 10 ** Math.floor(Math.log10(Math.max(n, 1)));
  return [1, 2, 4, 6, 8, 10].map((step) => step * power).find((top) => top >= Math.max(n, 2));
}

/** Names what the colours mean, from [class, text] pairs. */
export function legend(...items) {
  return h("span", { class: "legend" }, inline(items.map(([kind, text]) => h("span", {}, h("i", { class: kind }), text))));
}

/**
 * Columns, each {first, second, title}, with second stacked on first. ticks
 * are one for each column, or are spread from edge to edge. summary stands for
 * the picture in a screen reader.
 */
export function columnChart(columns, ticks, summary) {
  const top = ceiling(Math.max(0, ...columns.map(({ first, second = 0 }) => first + second)));
  const bar = (kind, n) => n > 0 && h("i", { class: kind, style: { height: share(n, top), minHeight: "1px" } });
  return h("div", { class: "chart", role: "img", "aria-label": summary },
    h("div", { class: "scale" }, [top, top / 2, 0].map((n) => h("span", {}, compact(n)))),
    h("div", { class: "plot" }, columns.map(({ first, second, title }) => h("div", { class: "column", title }, bar("first", first), bar("second", second)))),
    h("div", { class: ticks.length === columns.length ? "ticks each" : "ticks" }, ticks.map((text) => h("span", {}, text))));
}

/** One tick for each name if they fit a phone, and otherwise the first, the middle and the last. */
export function ticksOf(names, most) {
  return names.length <= most ? names : [names[0], names[names.length >> 1], names.at(-1)];
}

/** A bar in a table's row. */
export function meter(first, second, top) {
  return h("span", { class: "meter" }, h("i", { class: "first", style: { width: share(first, top) } }), h("i", { class: "second", style: { width: share(second, top) } }));
}

/** Dots {at, kind, title} and spans {from, to, kind} between two times, with a mark at now. Times are in milliseconds. */
export function timeline({ from, to, now, spans, dots, summary }) {
  const place = (time) => share(time - from, to - from);
  return h("div", { class: "timeline", role: "img", "aria-label": summary },
    spans.map((span) => h("i", { class: `span ${span.kind}`, style: { left: place(span.from), width: share(span.to - span.from, to - from) } })),
    h("i", { class: "now", title: "Now", style: { left: place(now) } }),
    clusters(dots, (to - from) / 25).map(({ at, kind, titles }) =>
      h("i", { class: `dot ${kind}`, title: titles.slice(0, 10).join("\n"), style: { left: place(at) } }, titles.length > 1 && titles.length)));
}

/** Joins dots of one kind that would hide each other. They come oldest first. */
function clusters(dots, reach) {
  const joined = [];
  for (const { at, kind, title } of dots) {
    const last = joined.at(-1);
    if (last?.kind === kind && at - last.at < reach) last.titles.push(title);
    else joined.push({ at, kind, titles: [title] });
  }
  return joined;
}
