// The view of one URL: its facts, its findings, and its links in and out.

import { ADDRESS, numberColumn, sentenceColumn, textColumn, urlColumn } from "./columns.js";
import { addressByUrl, addressesIn, data, findings, numbersIn, redirects } from "./data.js";
import { badge, definitions, element, heading, linkTo, subheading, withLinks } from "./elements.js";
import { PROBLEM_COLUMNS, detailOn, routeToFinding } from "./findings.js";
import { linksIn } from "./links.js";
import { table } from "./table.js";
import { count, nameOf } from "./words.js";

/** Each finding that touches it, with the words that hold for this page. Another page may have other words. */
function findingsAt(address) {
  const waysHere = redirects.filter((redirect) => redirect.hops.includes(address));
  const targetsThatLeadHere = new Set([address]);
  // A link to a redirect is no fault of the page at its end. But a dead end, or a loop, shares the link's finding.
  if (address.links == null) waysHere.forEach((redirect) => targetsThatLeadHere.add(redirect.address));
  const rows = [];
  for (const finding of findings) {
    const index = numbersIn(finding.foundOn).indexOf(address.number);
    const target = finding.about === "target" ? finding.address : null;
    if (index < 0 && !targetsThatLeadHere.has(target)) continue;
    const detail = detailOn(finding, index);
    const isInherited = finding.isTemplate && index >= 0;
    rows.push({ finding, rule: finding.rule, target: target === address ? null : target, detail, isInherited });
  }
  return rows;
}

function sharedBy({ finding }) {
  return finding.about === "page" ? null : finding.pages || null;
}

const FINDING_AT_COLUMNS = [
  ...PROBLEM_COLUMNS,
  urlColumn("About", (row) => row.target),
  sentenceColumn("Detail", (row) => row.detail),
  numberColumn("Found on", sharedBy, {
    width: "7rem",
    format: (size) => count(size, "page"),
    draw: (row) => element("a", { href: routeToFinding(row.finding) }, count(sharedBy(row), "page")),
  }),
];

const LINK_IN_COLUMNS = [
  urlColumn("From", (link) => link.holder),
  textColumn("Title", (link) => link.holder.title),
  urlColumn("Through the redirect", (link) => link.through),
];

/** Each hop with its status. In a loop, the last is one that came before. */
export function drawHops(redirect) {
  return redirect.hops.map((hop) => element("div", {}, "→ ", linkTo(hop), " ", element("small", {}, hop.status)));
}

function linkToSite(address) {
  if (!/^https?:/.test(address.url)) return null;
  return element("a", { href: address.url, target: "_blank", rel: "noopener noreferrer" }, address.url);
}

function factsOf(address) {
  const redirect = redirects.find((each) => each.address === address);
  const isRead = address.links != null;
  return definitions([
    ["On the web", linkToSite(address)],
    ["Status", address.status],
    ["Leads to", redirect?.hops.length && drawHops(redirect)],
    ["Ends in", redirect?.ending],
    ["Kind", address.fileKind],
    ["Indexing", address.indexable],
    ["Title", address.title],
    ["Description", address.description],
    ["Main heading", address.h1],
    ["Canonical URL", address.canonical && withLinks(address.canonical)],
    ["Visits", ADDRESS.visits.text(address)],
    ["Steps from home", ADDRESS.depth.text(address) ?? (isRead && "No path of links leads here")],
    ["In a sitemap", address.inSitemap],
    ["Words", ADDRESS.words.text(address)],
    ["Size", ADDRESS.size.text(address)],
    ["Response time", ADDRESS.time.text(address)],
  ]);
}

export function urlView(url) {
  const address = addressByUrl.get(url) ?? addressByUrl.get(data.origin + url);
  if (!address) return null;

  function section(id, title, noun, columns, rows) {
    const name = `${title} ${nameOf(address)}`;
    return [subheading(title, count(rows.length, noun)), table({ id, name, noun, columns, rows })];
  }

  const touching = findingsAt(address);
  const own = touching.filter((row) => !row.isInherited);
  const inherited = touching.filter((row) => row.isInherited);
  const incoming = linksIn(address);
  const outgoing = addressesIn(address.links);
  const loaded = addressesIn(address.loads);
  // The links to an anchor or to an invalid address are not in the data. Its finding names their pages.
  const hasLinksIn = address.isPage || incoming.length > 0;
  const { url: urlOf, title, health, status, kind, size } = ADDRESS;
  return [
    heading(nameOf(address), " ", badge(address.health)),
    factsOf(address),
    section("findings", "Findings", "finding", FINDING_AT_COLUMNS, own),
    inherited.length > 0 && section("template", "Findings in its template", "finding", FINDING_AT_COLUMNS, inherited),
    hasLinksIn && section("links-in", "Links in", "link", LINK_IN_COLUMNS, incoming),
    address.links != null && section("links-out", "Links out", "link", [urlOf, title, health, status], outgoing),
    loaded.length > 0 && section("loads", "Files that it loads", "file", [urlOf, kind, health, status, size], loaded),
  ];
}
