// Numbers and times as people read them.

/**
 * @param {number} number
 * @param {string} one
 * @param {string} [many]
 */
export function count(number, one, many = `${one}s`) {
  return `${number.toLocaleString()} ${number === 1 ? one : many}`;
}

/** @param {number} number */
export function memories(number) {
  return count(number, "memory", "memories");
}

/** @param {string} time */
export function date(time) {
  return new Date(time).toLocaleDateString(undefined, { dateStyle: "medium" });
}

/** @param {string} time */
export function clock(time) {
  return new Date(time).toLocaleTimeString(undefined, { timeStyle: "short" });
}

/** @param {string} time */
export function moment(time) {
  return `${date(time)}, ${clock(time)}`;
}

/** @param {string} time */
export function day(time) {
  const [then, today, yesterday] = [new Date(time), new Date(), new Date()];
  yesterday.setDate(today.getDate() - 1);
  if (then.toDateString() === today.toDateString()) return "Today";
  if (then.toDateString() === yesterday.toDateString()) return "Yesterday";
  return then.toLocaleDateString(undefined, { dateStyle: "full" });
}

/** @param {string} month Such as 2025-03. */
export function monthName(month) {
  return new Date(`${month}-15T12:00`).toLocaleDateString(undefined, { month: "long", year: "numeric" });
}

/** @param {string} month */
export function nextMonth(month) {
  const [year = 0, number = 0] = month.split("-").map(Number);
  return `${String(year + Math.floor(number / 12)).padStart(4, "0")}-${String((number % 12) + 1).padStart(2, "0")}`;
}

/** @param {string} month Its first instant, in the browser's zone. */
export function startOf(month) {
  return new Date(`${month}-01T00:00`).toISOString();
}

/** @param {string} key */
export function shortKey(key) {
  return /^[0-9a-f]{64}$/.test(key) ? key.slice(0, 12) : key;
}

/** @param {string} name Such as example.com/acme/shop. */
export function lastPart(name) {
  return name.slice(name.lastIndexOf("/") + 1) || name;
}

/** @param {unknown[]} parts Those that are texts, as a list. */
export function listed(parts) {
  return parts.filter((part) => part && typeof part === "string").join(", ");
}

/** @param {Origin | null | undefined} origin */
export function origin(origin) {
  const { user, device, client, branch } = origin ?? {};
  return listed([user, device && `on ${device}`, client && `through ${client}`, branch && `branch ${branch}`]);
}
