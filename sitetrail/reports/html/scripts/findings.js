// The views of one rule's findings, and of the pages that one finding touches.

import { healthColumn, labelColumn, numberColumn, sentenceColumn, textColumn, urlColumn } from "./columns.js";
import { addresses, addressesIn, data, findings, numbersIn } from "./data.js";
import {
  badge,
  definitions,
  element,
  heading,
  linkTo,
  remark,
  route,
  subheading,
  together,
  withLinks,
  withShortUrls,
} from "./elements.js";
import { excerpt } from "./grid.js";
import { searchable, searchableName } from "./search.js";
import { table } from "./table.js";
import { count, formatNumber, nameOf } from "./words.js";

const PAGES_NAMED = 3;
const FINDINGS_IN_PRINT = 10;

export function routeToFinding(finding) {
  return route("finding", `${finding.rule.name}/${finding.place}`);
}

/** What holds for the page at this index of its `foundOn`, where that is more than the finding's detail says. */
function remarkOn(finding, index) {
  const said = finding.remarks?.[index] ?? "";
  return said === finding.detail ? "" : said;
}

/** The finding's detail, as it holds for the page at this index of its `foundOn`. */
export function detailOn(finding, index) {
  const said = finding.remarks?.[index] ?? "";
  if (finding.about === "target") return [finding.detail, said].filter(Boolean).join(", ");
  if (finding.about === "folder") return said; // the detail speaks of the whole folder
  return said || finding.detail;
}

/** The thing to mend, in a few words. */
function subjectOf(finding) {
  if (finding.about === "folder") {
    const folder = nameOf(finding.address);
    return folder === "/" ? "Pages all over the site" : `Pages in ${folder}`;
  }
  if (finding.about === "group") return `A group of ${count(finding.pages, "page")}`;
  return nameOf(finding.address);
}

function isAboutOneUrl(finding) {
  return finding.about === "page" || finding.about === "target";
}

function drawSubject(finding) {
  if (isAboutOneUrl(finding)) return linkTo(finding.address);
  return element("a", { href: routeToFinding(finding), className: "url" }, subjectOf(finding));
}

// The column "Found on". It has room for a few pages, so those that a search has matched are the ones named.

function indexOfMatch(finding, term) {
  return numbersIn(finding.foundOn).findIndex((number, index) => {
    if (term(searchableName(addresses[number]))) return true;
    const text = remarkOn(finding, index);
    return text !== "" && term(searchable(withShortUrls(text)));
  });
}

function drawFoundOn(finding, terms) {
  const numbers = numbersIn(finding.foundOn);
  const named = new Set(terms.map((term) => indexOfMatch(finding, term)).filter((index) => index >= 0));
  for (let index = 0; index < numbers.length && named.size < PAGES_NAMED; index++) named.add(index);
  const lines = Array.from(named, (index) => {
    const said = element("span", { className: "quiet" }, withLinks(remarkOn(finding, index)));
    return element("div", {}, linkTo(addresses[numbers[index]]), " ", said);
  });
  const rest = numbers.length - named.size;
  const linkToRest = rest > 0 && element("a", { href: routeToFinding(finding) }, `and ${formatNumber(rest)} more`);
  return [lines, linkToRest];
}

function firstFoundOn(finding) {
  const [first] = numbersIn(finding.foundOn);
  return finding.about === "page" || first === undefined ? null : nameOf(addresses[first]);
}

const FINDING_COLUMNS = [
  textColumn("What to mend", subjectOf, {
    draw: drawSubject,
    saved: (finding) => finding.address.url,
    savedName: "URL",
    addressOf: (finding) => finding.address,
    below: labelColumn("Cause", (finding) => (finding.isTemplate ? "In the template" : null), {
      draw: () => badge("template", "In the template"),
    }),
  }),
  textColumn("Title", (finding) => (finding.about === "page" ? finding.address.title : null)),
  sentenceColumn("Detail", (finding) => finding.detail),
  numberColumn("Pages", (finding) => (finding.about === "page" ? null : finding.pages || null)),
  numberColumn("Visits", (finding) => finding.visits),
  textColumn("Found on", firstFoundOn, {
    width: "minmax(0, 4fr)",
    draw: drawFoundOn,
    matches: (finding, term) => finding.about !== "page" && indexOfMatch(finding, term) >= 0,
    saved: (finding) => addressesIn(finding.foundOn).map((address) => address.url),
  }),
];

function findingsOf(rule) {
  return { id: rule.name, name: rule.title, noun: "finding", columns: FINDING_COLUMNS, rows: rule.findings };
}

function explanation(rule) {
  return [
    ["Why it matters", rule.why],
    ["What to do", rule.advice],
  ];
}

export function ruleView(name) {
  const rule = data.rules.find((each) => each.name === name);
  if (!rule) return null;
  return [
    heading(rule.title, " ", badge(rule.severity)),
    remark(rule.extent),
    definitions([...explanation(rule), ["There may be more", rule.gaps]]),
    table({ ...findingsOf(rule), isMain: true }),
  ];
}

/** `argument` is a rule's name and a finding's place in it, as in "broken-link/1". */
export function findingView(argument) {
  const [name, place] = argument.split("/");
  const finding = data.rules.find((each) => each.name === name)?.findings[Number(place) - 1];
  if (!finding) return null;
  const { rule } = finding;
  const rows = addressesIn(finding.foundOn).map((page, index) => ({ page, said: remarkOn(finding, index) }));
  const noun = rows.every((row) => row.page.isPage) ? "page" : "URL"; // a sitemap or a style sheet may name it too
  const columns = [
    urlColumn("Page", (row) => row.page),
    textColumn("Title", (row) => row.page.title),
    sentenceColumn("On this page", (row) => row.said),
    numberColumn("Visits", (row) => row.page.visits),
  ];
  return [
    heading(subjectOf(finding), " ", badge(rule.severity)),
    definitions([
      ["Problem", element("a", { href: route("rule", rule.name) }, rule.title)],
      ["Address", isAboutOneUrl(finding) && linkTo(finding.address)],
      ["Detail", finding.detail && withLinks(finding.detail)],
      ["Cause", finding.isTemplate && "It is in the template, so one change mends all of these pages."],
      ...explanation(rule),
    ]),
    subheading("Found on", count(rows.length, noun)),
    table({ id: "found-on", name: `${rule.title} ${subjectOf(finding)}`, noun, columns, rows, isMain: true }),
  ];
}

/** For views that colour pages by their own findings. */
export function templateRemark() {
  const size = findings.filter((finding) => finding.isTemplate).length;
  if (!size) return null;
  const link = element("a", { href: route("template") }, `${count(size, "finding")} in the site's template`);
  return remark("Each page is rated by its own findings, without the ", link, ".");
}

export const PROBLEM_COLUMNS = [
  textColumn("Problem", (row) => row.rule.title, {
    width: "minmax(0, 2fr)",
    draw: (row) => element("a", { href: route("rule", row.rule.name) }, row.rule.title),
  }),
  healthColumn("Severity", (row) => row.rule.severity),
];

export function templateView() {
  const [subject, ...others] = FINDING_COLUMNS;
  const columns = [...PROBLEM_COLUMNS, { ...subject, below: null }, ...others];
  const rows = findings.filter((finding) => finding.isTemplate);
  return [
    heading("Findings in the template"),
    remark("Each of these is on so many pages that their template must have it. One change mends them all."),
    table({ id: "template", name: "Findings in the template", noun: "finding", columns, rows, isMain: true }),
  ];
}

/** On paper no link can be followed, so the printed overview ends with the first findings of each rule. */
export function findingsForPrint() {
  const rules = data.rules.filter((rule) => rule.findings.length);
  const parts = rules.map((rule) => {
    const title = element("h3", {}, badge(rule.severity), " ", rule.title, " ", element("small", {}, rule.extent));
    return together(title, excerpt(findingsOf(rule), FINDINGS_IN_PRINT));
  });
  parts[0]?.prepend(element("h2", {}, "The findings in detail"));
  return parts;
}
