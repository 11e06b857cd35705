// Numbers and times in words.

export const number = (n) => n.toLocaleString("en", { maximumFractionDigits: n < 10 ? 1 : 0 });
export const compact = (n) => n.toLocaleString("en", { notation: "compact", maximumFractionDigits: 1 });
export const counted = (n, one, many = `${one}s`) => `${number(n)} ${n === 1 ? one : many}`;

export function percent(part, whole) {
  const share = (100 * part) / Math.max(whole, 1);
  return part > 0 && share < 0.1 ? "<0.1%" : `${number(share)}%`;
}

const clockParts = { hour: "2-digit", minute: "2-digit", second: "2-digit", hourCycle: "h23" };

/** Times are in the browser's zone, which dateTime names. */
export const clock = (time) => new Date(time).toLocaleTimeString("en", clockParts);
export const dateTime = (time) => new Date(time).toLocaleString("en", { month: "short", day: "numeric", ...clockParts, timeZoneName: "short" });

export function duration(seconds) {
  const [size, unit] = [[86400, "d"], [3600, "h"], [60, "min"]].find(([size]) => seconds >= 1.5 * size) ?? [1, "s"];
  return `${Math.round(seconds / size)} ${unit}`;
}

/** Splits what was typed or pasted as a list. */
export const words = (text) => text.split(/[\s,]+/).filter(Boolean);
