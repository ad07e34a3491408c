// The kinds of column that tables are made of. A column has:
//
//   name     its heading
//   width    on a wide screen, as a track of a CSS grid
//   text     what a row shows, which is also what a search looks at. It is empty or null for a blank
//   draw     the content of the cell, if that is more than the text
//   sortKey  what rows are sorted by, if not the text
//   saved    what the CSV holds, if not the text. `savedName` is then its heading, if that differs
//   below    a second column, which shares the cell
//   matches  whether a term is among what the cell has no room for. `draw` must then show that match
//
// `isNumber` puts it on the right, and `isWide` gives it a whole line on a phone. A column of URLs has `addressOf`.

import { HEALTHS } from "./data.js";
import { badge, linkTo, withLinks, withShortUrls } from "./elements.js";
import { countLinksIn } from "./links.js";
import { formatNumber, formatSize, formatTime, nameOf } from "./words.js";

export function textColumn(name, text, options) {
  return { name, text, width: "minmax(0, 3fr)", isWide: true, ...options };
}

export function labelColumn(name, text, options) {
  return { name, text, width: "8rem", ...options };
}

export function numberColumn(name, valueOf, { format = formatNumber, ...options } = {}) {
  const text = (row) => (valueOf(row) == null ? null : format(valueOf(row)));
  return { name, text, sortKey: valueOf, saved: valueOf, width: "4.4rem", isNumber: true, ...options };
}

/** `addressOf` gives nothing for a row that has none. */
export function urlColumn(name, addressOf, options) {
  const ofAddress = (use) => (row) => (addressOf(row) ? use(addressOf(row)) : null);
  return textColumn(name, ofAddress(nameOf), {
    draw: ofAddress(linkTo),
    saved: ofAddress((address) => address.url),
    addressOf,
    ...options,
  });
}

/** For a sentence of the audit, which may name addresses. */
export function sentenceColumn(name, sentenceOf, options) {
  return textColumn(name, (row) => withShortUrls(sentenceOf(row)), {
    draw: (row) => withLinks(sentenceOf(row)),
    saved: sentenceOf,
    ...options,
  });
}

export function healthColumn(name, healthOf) {
  return labelColumn(name, healthOf, {
    width: "6.2rem",
    draw: (row) => badge(healthOf(row)),
    sortKey: (row) => HEALTHS.indexOf(healthOf(row)),
  });
}

/** The columns of tables whose rows are addresses. */
export const ADDRESS = {
  url: urlColumn("URL", (address) => address),
  health: healthColumn("Health", (address) => address.health),
  status: labelColumn("Status", (address) => address.status),
  indexable: labelColumn("Indexing", (address) => address.indexable),
  title: textColumn("Title", (address) => address.title),
  description: textColumn("Description", (address) => address.description),
  kind: labelColumn("Kind", (address) => address.fileKind),
  visits: numberColumn("Visits", (address) => address.visits),
  depth: numberColumn("Steps from home", (address) => address.depth, { width: "5rem" }),
  linksIn: numberColumn("Links in", countLinksIn),
  words: numberColumn("Words", (address) => address.words),
  size: numberColumn("Size", (address) => address.size, { format: formatSize, savedName: "Bytes", width: "5.2rem" }),
  time: numberColumn("Time", (address) => address.milliseconds, { format: formatTime, savedName: "Milliseconds" }),
};

export const PAGE_COLUMNS = [
  ADDRESS.url,
  { ...ADDRESS.title, below: ADDRESS.description, width: "minmax(0, 4fr)" },
  ADDRESS.health,
  { ...ADDRESS.status, below: ADDRESS.indexable },
  ADDRESS.visits,
  ADDRESS.depth,
  ADDRESS.linksIn,
  ADDRESS.words,
  { ...ADDRESS.size, below: ADDRESS.time },
];

export function isBlank(value) {
  return value == null || value === "";
}

const naturalOrder = new Intl.Collator("en", { numeric: true }); // so that /page-2 comes before /page-10

/** Blanks come last in both directions. */
export function sortedBy(column, rows, isDescending) {
  const keyOf = column.sortKey ?? column.text;
  const keyed = rows.map((row) => ({ row, key: keyOf(row) }));
  const blanks = keyed.filter(({ key }) => isBlank(key));
  const filled = keyed.filter(({ key }) => !isBlank(key));
  const compare = typeof filled[0]?.key === "number" ? (one, other) => one - other : naturalOrder.compare;
  const direction = isDescending ? -1 : 1;
  filled.sort((one, other) => direction * compare(one.key, other.key));
  return filled.concat(blanks).map(({ row }) => row);
}
