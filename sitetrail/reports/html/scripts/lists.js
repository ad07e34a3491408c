// The views that are one table: pages, files and redirects.

import { drawHops } from "./address.js";
import {
  ADDRESS,
  PAGE_COLUMNS,
  healthColumn,
  labelColumn,
  numberColumn,
  sortedBy,
  textColumn,
  urlColumn,
} from "./columns.js";
import { files, pages, redirects } from "./data.js";
import { heading, remark } from "./elements.js";
import { templateRemark } from "./findings.js";
import { countLinksIn } from "./links.js";
import { table } from "./table.js";
import { nameOf } from "./words.js";

export function pagesView() {
  return [
    heading("Pages"),
    remark("Every URL of the site that the crawl met. “Indexable” means that Google may show it."),
    templateRemark(),
    table({ id: "pages", name: "Pages", noun: "URL", columns: PAGE_COLUMNS, rows: pages, isMain: true }),
  ];
}

export function filesView() {
  const columns = [ADDRESS.url, ADDRESS.kind, ADDRESS.health, ADDRESS.status, ADDRESS.linksIn, ADDRESS.size];
  return [
    heading("Files"),
    remark("Images, scripts, style sheets and downloads. “Links in” counts the pages that load them or link to them."),
    table({ id: "files", name: "Files", noun: "file", columns, rows: files, isMain: true }),
  ];
}

const REDIRECT_COLUMNS = [
  urlColumn("URL", (redirect) => redirect.address, {
    below: labelColumn("Status", (redirect) => redirect.address.status),
  }),
  textColumn("Leads to", (redirect) => redirect.hops.map((hop) => `${nameOf(hop)} ${hop.status}`).join(" "), {
    draw: drawHops,
    saved: (redirect) => redirect.hops.map((hop) => hop.url),
  }),
  healthColumn("Health", (redirect) => redirect.address.health),
  labelColumn("Ends in", (redirect) => redirect.ending),
  numberColumn("Hops", (redirect) => redirect.hops.length || null),
  numberColumn("Links in", (redirect) => countLinksIn(redirect.address)),
];

export function redirectsView() {
  const rows = sortedBy(healthColumn("Health", (redirect) => redirect.address.health), redirects, false);
  return [
    heading("Redirects"),
    remark("Addresses that send the visitor on to another, worst first."),
    table({ id: "redirects", name: "Redirects", noun: "redirect", columns: REDIRECT_COLUMNS, rows, isMain: true }),
  ];
}
