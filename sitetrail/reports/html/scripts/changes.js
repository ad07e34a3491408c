// What has changed since the crawl before. `changes.py` has ordered and grouped it.

import { sentenceColumn, urlColumn } from "./columns.js";
import { addresses, data } from "./data.js";
import { badge, element, heading, remark, together } from "./elements.js";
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

  function section(sectionTitle, groups) {
    const parts = groups.map(({ id, title, tone, label, noun, extent, explanation, rows }) =>
      together(
        element(`h${level + 1}`, {}, label && badge(tone, label), " ", title, " ", element("small", {}, extent)),
        explanation && remark(explanation),
        drawTable({ id, name: `${sectionTitle} ${title}`, noun, columns: CHANGE_COLUMNS, rows }),
      ),
    );
    if (!parts.length) parts.push(together(remark("Nothing.")));
    parts[0].prepend(sectionHeading(sectionTitle));
    return parts;
  }

  const { worse, mended, other } = data.changes;
  const parts = [...section("What got worse", worse), ...section("What was mended", mended)];
  const trend = document.getElementById("trend").content.cloneNode(true);
  if (trend.querySelector(".chart")) parts.push(together(sectionHeading("The trend"), trend));
  if (other.length) parts.push(...section("Other changes", other));
  return parts;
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
  const parts = sectionsOfChanges(3, (group) => excerpt(group, FIRST_CHANGES));
  parts[0].prepend(element("h2", {}, `Changes since ${data.changes.since}`));
  return parts;
}
