// Draws the rows and headings of a table. `table.js` decides which rows.

import { isBlank } from "./columns.js";
import { element, remark } from "./elements.js";
import { count } from "./words.js";

const MOST_COLUMNS_ON_A_TABLET = 4;

/** Without the columns that are blank in every row. */
export function filledColumns(columns, rows) {
  const isFilled = (column) => column && rows.some((row) => !isBlank(column.text(row)));
  return columns.flatMap((column) => {
    const below = isFilled(column.below) ? column.below : null;
    if (isFilled(column)) return [{ ...column, below }];
    return below ? [below] : [];
  });
}

/** A column, and the one that shares its cell. */
export function stackOf(column) {
  return column.below ? [column, column.below] : [column];
}

function classOf(column) {
  if (column.isNumber) return "number";
  return column.isWide ? "wide" : "label";
}

/** On a narrow screen the headings are gone, and each value shows its `data-name` instead. */
function drawValue(column, row, terms) {
  const text = column.text(row);
  if (isBlank(text)) return null;
  const value = element("div", {}, column.draw ? column.draw(row, terms) : text);
  value.dataset.name = column.name;
  return value;
}

export function drawRow(columns, row, terms = []) {
  const cells = columns.map((column) => {
    const below = column.below && drawValue(column.below, row, terms);
    below?.classList.add("below");
    return element("td", { className: classOf(column) }, drawValue(column, row, terms), below);
  });
  return element("tr", {}, cells);
}

/** A table with no rows yet. `drawHeading` gives the content of one column's heading. */
export function emptyGrid(name, columns, drawHeading) {
  const headings = columns.map((column) =>
    element("th", { className: classOf(column), scope: "col" }, stackOf(column).map(drawHeading)),
  );
  const grid = element("table", { ariaLabel: name }, element("thead", {}, element("tr", {}, headings)));
  grid.classList.toggle("many-columns", columns.length > MOST_COLUMNS_ON_A_TABLET);
  grid.style.setProperty("--columns", columns.map((column) => column.width).join(" "));
  return grid;
}

/** The first rows of a table, with no controls, for print. */
export function excerpt({ name, noun, columns, rows }, mostRows) {
  const first = rows.slice(0, mostRows);
  const filled = filledColumns(columns, first);
  const grid = emptyGrid(name, filled, (column) => element("div", {}, column.name));
  grid.append(element("tbody", {}, first.map((row) => drawRow(filled, row))));
  const cut = `The first ${first.length} of ${count(rows.length, noun)}. The report's file has them all.`;
  return element("div", { className: "listing" }, grid, first.length < rows.length && remark(cut));
}
