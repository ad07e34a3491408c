// Numbers and addresses, as a reader sees them.

import { data } from "./data.js";

const wholeNumbers = new Intl.NumberFormat("en");
const roundedNumbers = new Intl.NumberFormat("en", { maximumFractionDigits: 1 });

export function formatNumber(value) {
  return wholeNumbers.format(value);
}

export function count(value, noun) {
  return `${formatNumber(value)} ${noun}${value === 1 ? "" : "s"}`;
}

export function formatSize(bytes) {
  if (bytes < 1e3) return count(bytes, "byte");
  if (bytes < 1e6) return `${formatNumber(Math.round(bytes / 1e3))} KB`;
  return `${roundedNumbers.format(bytes / 1e6)} MB`;
}

export function formatTime(milliseconds) {
  return milliseconds < 1e3 ? `${milliseconds} ms` : `${roundedNumbers.format(milliseconds / 1e3)} s`;
}

/** Text that is not validly escaped stays as it is. */
export function unescaped(text) {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

export function withoutOrigin(url) {
  return url.startsWith(`${data.origin}/`) ? url.slice(data.origin.length) : url;
}

/** Without the site's own host, and with the letters of other alphabets in place of their escapes. */
export function shortUrl(url) {
  return withoutOrigin(url).replace(/(?:%[89a-f][0-9a-f])+/gi, (escapes) => {
    const letters = unescaped(escapes);
    const isInvisible = /[\p{C}\p{Z}]/u.test(letters);
    return isInvisible ? escapes : letters;
  });
}

export function nameOf(address) {
  address.name ??= shortUrl(address.url);
  return address.name;
}

/** Whether it is the site's own host, with or without "www.". */
export function isOwnHost(host) {
  return host.replace(/^www\./, "") === data.host.replace(/^www\./, "");
}
