// Saves a table as a file that any spreadsheet opens.

import { data } from "./data.js";
import { element } from "./elements.js";
import { formatNumber } from "./words.js";

const LONGEST_CELL = 32000; // characters. Excel holds 32,767
const LONGEST_FILE_NAME = 120;

/** As many of the items as fit into a cell, and how many more there are. */
function listInCell(items) {
  let length = 0;
  for (const [index, item] of items.entries()) {
    length += item.length + 1;
    if (length > LONGEST_CELL - 100) {
      return [...items.slice(0, index), `and ${formatNumber(items.length - index)} more`].join(" ");
    }
  }
  return items.join(" ");
}

function csvCell(value) {
  if (typeof value === "number") return String(value);
  let text = Array.isArray(value) ? listInCell(value) : (value ?? "");
  if (text.length > LONGEST_CELL) text = `${text.slice(0, LONGEST_CELL - 2)}…`;
  const isFormula = /^[ \n]*[=+\-@\t\r]/.test(text);
  if (isFormula) text = `'${text}`;
  return /[",;\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

/** Such as "example.com-broken-links.csv". */
function fileName(tableName) {
  const name = `${data.host} ${tableName}`.toLowerCase().replace(/[^\p{L}\p{N}.]+/gu, "-");
  return `${name.slice(0, LONGEST_FILE_NAME).replace(/[-.]+$/, "")}.csv`;
}

export function saveCsv(tableName, columns, rows) {
  const header = columns.map((column) => column.savedName ?? column.name);
  const records = rows.map((row) => columns.map((column) => (column.saved ?? column.text)(row)));
  const lines = [header, ...records].map((values) => `${values.map(csvCell).join(",")}\r\n`);
  const byteOrderMark = "\ufeff"; // without it, Excel does not read the file as UTF-8
  const file = new Blob([byteOrderMark, lines.join("")], { type: "text/csv" });
  element("a", { href: URL.createObjectURL(file), download: fileName(tableName) }).click();
}
