// What has changed since the crawl before. `changes.py` has ordered and grouped it.

import { sentenceColumn, urlColumn } from "./columns.js";
import { addresses, data } from "./data.js";
import { badge, element, heading, remark } from "./elements.js";
import { excerpt } from "./grid.js";
import { table } from "./table.js";

const FIRST_CHANGES = 10;

const CHANGE_COLUMNS = [
  urlColumn("URL", (change) => addresses[change.address]),
  sentenceColumn("Detail", (change) => change.detail, { width: "minmax(0, 4fr)" }),
];

/** `level` is that of the sections' headings, and `drawTable` is given what `table` takes. */
function sectionsOfChanges(level, drawTable) {
  const sectionHeading = (title) => element(`h${level}`, { className: "section" }, title);

  function section(title, groups) {
    const parts = groups.map(({ id, title: groupTitle, tone, label, noun, extent, explanation, rows }) => [
      element(`h${level + 1}`, {}, label && badge(tone, label), " ", groupTitle, " ", element("small", {}, extent)),
      explanation && remark(explanation),
      drawTable({ id, name: `${title} ${groupTitle}`, noun, columns: CHANGE_COLUMNS, rows }),
    ]);
    return [sectionHeading(title), groups.length ? parts : remark("Nothing.")];
  }

  const { worse, mended, other } = data.changes;
  const trend = document.getElementById("trend").content.cloneNode(true);
  return [
    section("What got worse", worse),
    section("What was mended", mended),
    trend.querySelector(".chart") && element("div", { className: "together" }, sectionHeading("The trend"), trend),
    other.length > 0 && section("Other changes", other),
  ];
}

/** A short group needs no search. */
function changesTable(group) {
  const drawn = table({ ...group, firstRows: FIRST_CHANGES });
  drawn.classList.toggle("short", group.rows.length <= FIRST_CHANGES);
  return drawn;
}

export function changesView() {
  if (!data.changes) return null;
  const { since, summary } = data.changes;
  return [heading(`Changes since ${since}`), remark(summary), sectionsOfChanges(2, changesTable)];
}

export function changesForPrint() {
  if (!data.changes) return null;
  const sections = sectionsOfChanges(3, (group) => excerpt(group, FIRST_CHANGES));
  return element("section", {}, element("h2", {}, `Changes since ${data.changes.since}`), sections);
}
