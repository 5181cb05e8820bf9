// Numbers, times and messages, for people.

const NUMBER = new Intl.NumberFormat(undefined, { maximumFractionDigits: 1 });
const CLOCK = new Intl.DateTimeFormat(undefined, { timeStyle: "medium", hourCycle: "h23" });
const MINUTE = new Intl.DateTimeFormat(undefined, { timeStyle: "short", hourCycle: "h23" });
const DAY = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric" });
const MOMENT = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium", hourCycle: "h23" });

/** @param {number} value */
export function number(value) {
  return NUMBER.format(value);
}

/**
 * @param {number} count
 * @param {string} noun
 */
export function counted(count, noun) {
  return `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {number} ms */
export function duration(ms) {
  const seconds = Math.floor(ms / 1000);
  if (seconds < 1) return `${Math.round(ms)} ms`;
  if (seconds < 60) return `${seconds} s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)} min`;
  if (seconds < 2 * 86_400) return `${Math.floor(seconds / 3600)} h`;
  return `${Math.floor(seconds / 86_400)} days`;
}

/** @param {string | number} time */
export function relative(time) {
  const past = Date.now() - new Date(time).getTime();
  if (Math.abs(past) < 5000) return "just now";
  return past > 0 ? `${duration(past)} ago` : `in ${duration(-past)}`;
}

/** @param {string} deadline */
export function timeLeft(deadline) {
  const seconds = Math.max(0, Math.floor((Date.parse(deadline) - Date.now()) / 1000));
  if (seconds >= 3600) return duration(seconds * 1000);
  return `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;
}

/** @param {string | number} time */
export function clock(time) {
  return CLOCK.format(new Date(time));
}

/** @param {string | number} time */
export function moment(time) {
  return MOMENT.format(new Date(time));
}

/** @param {string | number} time */
export function minute(time) {
  return MINUTE.format(new Date(time));
}

/** @param {string | number} time */
export function day(time) {
  return DAY.format(new Date(time));
}

/**
 * The time of day, with the date unless that is today's.
 * @param {string | number} time
 */
export function shortMoment(time) {
  return new Date(time).toDateString() === new Date().toDateString() ? minute(time) : `${day(time)}, ${minute(time)}`;
}

/** @param {number} mib */
export function mebibytes(mib) {
  return mib < 1024 ? `${Math.round(mib)} MiB` : `${number(mib / 1024)} GiB`;
}

/** @param {string} path */
export function fileName(path) {
  return path.slice(path.lastIndexOf("/") + 1);
}

/**
 * The daemon's messages start in lower case, and have no full stop.
 * @param {string} text
 */
export function sentence(text) {
  const capitalised = text.replace(/^[a-z]+(?=[ ,])/, (word) => word[0].toUpperCase() + word.slice(1));
  return /(^|[.?!…])$/.test(text) ? capitalised : `${capitalised}.`;
}
