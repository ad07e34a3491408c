// A table that can be searched, sorted and saved.

import { sortedBy } from "./columns.js";
import { saveCsv } from "./csv.js";
import { addressByUrl, addresses } from "./data.js";
import { element, linkTo } from "./elements.js";
import { drawRow, emptyGrid, filledColumns, stackOf } from "./grid.js";
import { currentRoute, setParameter, shownRows } from "./history.js";
import { pastedUrl, searchable, searchableName, termsOf } from "./search.js";
import { count, formatNumber } from "./words.js";

const FIRST_ROWS = 50;
const MORE_ROWS = 200;
const LONG_TABLE = 1000; // rows. Past that, the browser lays out only the groups of rows that are in sight
const MOST_SUGGESTIONS = 5;

/**
 * `id` tells the tables of one view apart, `name` says what the table is, and `noun` what one row is.
 * The search and sort of a view's main table are "search" and "sort" in the address, and those of others have the id.
 */
export function table({ id, name, noun, columns, rows, isMain = false, firstRows = FIRST_ROWS }) {
  if (!rows.length) return element("p", { className: "quiet", id }, "None.");
  return new Table({ id, name, noun, columns, rows, isMain, firstRows }).element;
}

function keyOf(column) {
  return column.name.toLowerCase().replaceAll(" ", "-");
}

class Table {
  constructor({ id, name, noun, columns, rows, isMain, firstRows }) {
    Object.assign(this, { id, name, noun, rows, isMain, firstRows });
    this.cells = filledColumns(columns, rows);
    this.columns = this.cells.flatMap(stackOf);
    this.prefix = isMain ? "" : `${id}.`;
    this.searchableTexts = new Map(); // by row

    const { parameters } = currentRoute();
    this.search = parameters.get(`${this.prefix}search`) ?? "";
    this.sort = parameters.get(`${this.prefix}sort`) ?? ""; // a column's key, after a "-" if descending
    this.element = this.drawFrame();
    this.sortRows();
    this.filterRows();
    this.showRows(shownRows().get(id) ?? firstRows);
  }

  drawFrame() {
    const button = (text, onclick) => element("button", { type: "button", onclick }, text);
    const sortButton = (column) => button(column.name, () => this.changeSort(column));
    this.sortButtons = new Map(this.columns.map((column) => [column, sortButton(column)]));
    this.grid = emptyGrid(this.name, this.cells, (column) => this.sortButtons.get(column));
    this.summary = element("span", { role: "status" });
    this.moreButtons = element(
      "span",
      { className: "buttons" },
      button("Show more", () => this.showMore(this.shown + MORE_ROWS)),
      button("Show all", () => this.showAll()),
    );
    const searchBox = element("input", {
      type: "search",
      placeholder: "Search, or paste a URL",
      ariaLabel: `Search in: ${this.name}`,
      value: this.search,
      oninput: () => this.changeSearch(searchBox.value),
    });
    const saveButton = button("Save as CSV", () => saveCsv(this.name, this.columns, this.matching));
    return element(
      "div",
      { className: "listing", id: this.id },
      element("p", { className: "tools" }, searchBox, saveButton),
      this.grid,
      element("p", { className: "footing quiet" }, this.summary, this.moreButtons),
    );
  }

  // What the reader does

  changeSearch(search) {
    this.search = search;
    setParameter(`${this.prefix}search`, search);
    this.filterRows();
    this.showRows(this.firstRows);
  }

  /** Numbers start with the largest, and a second click turns the order round. */
  changeSort(column) {
    const isDescending = column === this.sortedColumn ? !this.sort.startsWith("-") : column.isNumber;
    this.sort = isDescending ? `-${keyOf(column)}` : keyOf(column);
    setParameter(`${this.prefix}sort`, this.sort);
    this.sortRows();
    this.filterRows();
    this.showRows(this.firstRows);
  }

  showMore(limit) {
    const firstNewGroup = this.grid.tBodies.length;
    this.showRows(limit);
    const firstNewRow = this.grid.tBodies[firstNewGroup].rows[0];
    firstNewRow.tabIndex = -1;
    firstNewRow.focus();
  }

  /** 50,000 rows take seconds to draw, so the browser gets a turn after each part. */
  async showAll() {
    const wanted = this.matching;
    this.showMore(this.shown + LONG_TABLE);
    while (this.shown < wanted.length) {
      await new Promise((resolve) => setTimeout(resolve));
      const hasMovedOn = this.matching !== wanted || !this.grid.isConnected;
      if (hasMovedOn) return;
      this.showRows(this.shown + LONG_TABLE);
    }
  }

  // Choosing the rows

  sortRows() {
    const isDescending = this.sort.startsWith("-");
    this.sortedColumn = this.columns.find((column) => keyOf(column) === this.sort.replace(/^-/, ""));
    this.sorted = this.sortedColumn ? sortedBy(this.sortedColumn, this.rows, isDescending) : this.rows;
    for (const marked of this.grid.querySelectorAll("[aria-sort]")) marked.removeAttribute("aria-sort");
    for (const button of this.sortButtons.values()) button.className = "";
    if (this.sortedColumn) {
      const button = this.sortButtons.get(this.sortedColumn);
      button.className = isDescending ? "descending" : "ascending";
      button.parentElement.setAttribute("aria-sort", button.className);
    }
  }

  filterRows() {
    this.terms = termsOf(this.search);
    this.matching = this.sorted.filter((row) => this.terms.every((term) => this.rowHas(row, term)));
    if (!this.sortedColumn) this.putPastedAddressFirst();
    for (const group of Array.from(this.grid.tBodies)) group.remove();
    this.shown = 0;
  }

  rowHas(row, term) {
    if (!this.searchableTexts.has(row)) {
      this.searchableTexts.set(row, searchable(this.columns.map((column) => column.text(row)).join(" ")));
    }
    return term(this.searchableTexts.get(row)) || this.columns.some((column) => column.matches?.(row, term));
  }

  /** A folder's address also matches all that is below it, and its own row must not get lost among those. */
  putPastedAddressFirst() {
    const pasted = addressByUrl.get(pastedUrl(this.search.trim())?.href);
    if (!pasted) return;
    const isPasted = (row) => this.columns.some((column) => column.addressOf?.(row) === pasted);
    this.matching = this.matching.filter(isPasted).concat(this.matching.filter((row) => !isPasted(row)));
  }

  // Showing them

  showRows(limit) {
    const end = Math.min(limit, this.matching.length);
    while (this.shown < end) {
      const rows = this.matching.slice(this.shown, Math.min(end, this.shown + MORE_ROWS));
      this.grid.append(element("tbody", {}, rows.map((row) => drawRow(this.cells, row, this.terms))));
      this.shown += rows.length;
    }
    shownRows().set(this.id, limit);
    this.grid.classList.toggle("long", this.shown > LONG_TABLE);
    this.moreButtons.hidden = this.shown === this.matching.length;
    this.summary.replaceChildren(this.summaryText(), ...this.suggestions());
  }

  /** It is printed too, and so it says all that was left out. */
  summaryText() {
    const all = count(this.rows.length, this.noun);
    const isCut = this.shown < this.matching.length;
    if (!this.terms.length && isCut) return `The first ${formatNumber(this.shown)} of ${all}.`;
    if (!this.terms.length) return this.isMain ? `${all}.` : ""; // the other tables have the number in their heading
    const verb = this.matching.length === 1 ? "matches" : "match";
    const found = `${formatNumber(this.matching.length)} of ${all} ${verb} “${this.search.trim()}”.`;
    return isCut ? `${found} These are the first ${formatNumber(this.shown)}.` : found;
  }

  /** Where this table has no match, the addresses of the whole report that do, such as an image among the pages. */
  suggestions() {
    if (this.matching.length) return [];
    const found = addresses.filter((address) => this.terms.every((term) => term(searchableName(address))));
    if (!found.length) return [];
    const links = found.slice(0, MOST_SUGGESTIONS).map((address) => element("div", {}, linkTo(address)));
    return [" Elsewhere in this report:", ...links];
  }
}
