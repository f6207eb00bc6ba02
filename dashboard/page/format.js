// Numbers and times as text. Times are in UTC, as in alerts.

export const count = new Intl.NumberFormat("en", { maximumFractionDigits: 0 }).format;
export const rounded = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 }).format;
export const compact = new Intl.NumberFormat("en", {
  notation: "compact",
  maximumSignificantDigits: 3,
}).format;

/**
 * @param {number} number
 * @param {string} noun
 */
export const counted = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;

/**
 * @param {number} part
 * @param {number} whole
 */
export const share = (part, whole) =>
  `${rounded(whole && (100 * part) / whole)}% of ${count(whole)}`;

/** @param {number} second */
const iso = (second) => new Date(second * 1000).toISOString();
/** @param {number} second */
export const date = (second) => iso(second).slice(0, 10);
/** @param {number} second */
export const time = (second) => iso(second).slice(11, 19);
/** @param {number} second */
export const moment = (second) => `${date(second)} ${time(second)}`;

/** @param {number} seconds */
export function duration(seconds) {
  const [hours, minutes] = [Math.floor(seconds / 3600), Math.floor(seconds / 60) % 60];
  const parts = [
    hours && `${hours} h`,
    minutes && `${minutes} min`,
    !hours && seconds % 60 && `${seconds % 60} s`,
  ];
  return parts.filter(Boolean).join(" ") || "0 s";
}
