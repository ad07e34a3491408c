// One view for each address after the "#".

const HOLDERS_NAMED = 3;

const heading = (...text) => element("h1", { tabIndex: -1 }, text);
const section = (title, size) => element("h2", {}, title, " ", element("small", {}, number(size)));
const definitions = (pairs) =>
  element("dl", {}, pairs.filter(([, value]) => (value ?? "") !== "").flatMap(([name, value]) => [
    element("dt", {}, name),
    element("dd", {}, typeof value === "number" ? number(value) : value),
  ]));

const indexability = (page) => (page.indexable === "no" ? `no: ${page.whyNot}` : page.indexable);
const byUrl = new Map(addresses.map((address) => [address.url, address]));

/** The URLs of a finding's detail lead to their views too. */
function withLinks(text) {
  return text.split(/(https?:\/\/[^\s"]*[^\s",)])/).map((part) => (byUrl.has(part) ? linkTo(byUrl.get(part)) : part));
}

const detailColumn = (name, textOf) =>
  column(name, (row) => textOf(row).replace(/https?:\/\/\S+/g, shortUrl), {
    draw: (row) => textOf(row) && withLinks(textOf(row)),
    save: textOf,
  });

const PAGE_COLUMNS = [
  urlColumn("URL", (page) => page),
  healthColumn("Health", (page) => page.health),
  column("Status", (page) => page.status),
  column("Indexable", indexability),
  column("Title", (page) => page.title),
  numberColumn("Clicks", (page) => page.depth),
  numberColumn("Links in", (page) => page.inlinks),
  numberColumn("Words", (page) => page.words),
  numberColumn("ms", (page) => page.milliseconds),
];

function holders({ address, place }) {
  const all = list(place);
  const named = Array.from(all.slice(0, HOLDERS_NAMED), (at) => element("div", {}, linkTo(addresses[at])));
  const others = element("a", { href: linkTo(address).href }, `all ${count(all.length, "page")}`);
  return element("div", {}, named, all.length > HOLDERS_NAMED && others);
}

function ruleView(name) {
  const rule = data.rules.find((rule) => rule.name === name);
  const everyHolder = (name) => (finding) => addressesIn(finding.place).map(name).join(" ");
  return rule && [
    heading(rule.title, " ", badge(rule.severity)),
    definitions([["Why it matters", rule.why], ["What to do", rule.advice]]),
    table(name, [
      urlColumn("URL", (finding) => finding.address),
      detailColumn("Detail", (finding) => finding.detail),
      numberColumn("Pages", (finding) => list(finding.place).length || null),
      column("Found on", everyHolder((page) => (page.short ??= shortUrl(page.url))), {
        draw: holders,
        save: everyHolder((page) => page.url),
        rank: (finding) => addresses[list(finding.place)[0]]?.url,
      }),
      column("Title", (finding) => (finding.place == null ? finding.address.title : null)),
    ], rule.findings),
  ];
}

function urlView(url) {
  const address = byUrl.get(url) ?? byUrl.get(data.origin + url);
  if (!address) return null;
  const about = findings.filter((finding) => finding.address === address || list(finding.place).includes(address.number));
  const redirect = redirects.find((redirect) => redirect.address === address);
  const [incoming, outgoing] = [linksIn(address), linksOut(address)];
  const original = /^https?:/.test(address.url) &&
    element("a", { href: address.url, target: "_blank", rel: "noopener noreferrer" }, address.url);
  return [
    heading(shortUrl(address.url)),
    definitions([
      ["Open", original || null],
      ["Status", address.status],
      ["Leads to", redirect?.hops.map((hop) => element("div", {}, linkTo(hop), " ", hop.status))],
      ...(address.isPage ? pageFacts(address) : []),
      ["Milliseconds", address.milliseconds],
      ["Bytes", address.bytes || null],
    ]),
    section("Findings", about.length),
    table("findings", [
      healthColumn("Severity", (finding) => HEALTH.indexOf(finding.rule.severity)),
      column("Finding", (finding) => finding.rule.title, {
        draw: ({ rule }) => element("a", { href: route("rule", rule.name) }, rule.title),
      }),
      urlColumn("Link", (finding) => finding.address !== address && finding.address),
      detailColumn("Detail", (finding) => finding.detail),
    ], about),
    section("Links in", incoming.length),
    table("links-in", [
      urlColumn("From", (link) => link.page),
      column("Title", (link) => link.page.title),
      urlColumn("Through", (link) => link.redirect),
    ], incoming),
    address.outlinks != null && section("Links out", outgoing.length),
    address.outlinks != null && table("links-out", [PAGE_COLUMNS[0], PAGE_COLUMNS[2], PAGE_COLUMNS[4]], outgoing),
  ];
}

function pageFacts(page) {
  return [
    ["Indexable", indexability(page)],
    ["Title", page.title],
    ["Description", page.description],
    ["Main heading", page.h1],
    ["Canonical", page.canonical && withLinks(page.canonical)],
    ["Clicks from home", page.depth ?? "no path of links"],
    ["In a sitemap", page.inSitemap],
    ["Words", page.words],
  ];
}

function folderView(name) {
  const folder = "/" + name;
  const below = pagesBelow(folder).sort((one, other) => one.health - other.health);
  let path = "";
  const steps = name.split(/(?<=\/)/).map((step) => element("a", { href: route("folder", (path += step)) }, step));
  return [
    name ? heading(element("a", { href: route("folder", "") }, "/"), ...steps) : heading("Structure"),
    ...structure(folder, below),
    section("URLs, worst first", below.length),
    table("pages", PAGE_COLUMNS, below),
  ];
}

const VIEWS = {
  rule: ruleView,
  url: urlView,
  folder: folderView,
  pages: () => [heading("Pages"), table("pages", PAGE_COLUMNS, pages)],
  redirects: () => [
    heading("Redirects"),
    table("redirects", [
      urlColumn("Source", (redirect) => redirect.address),
      column("Status", (redirect) => redirect.address.status),
      numberColumn("Hops", (redirect) => redirect.hops.length),
      urlColumn("Ends at", (redirect) => redirect.hops.at(-1)),
      column("Final status", (redirect) => redirect.status || "not requested"),
      numberColumn("Links in", (redirect) => redirect.address.inlinks),
    ], redirects),
  ],
  changes: () => data.changes && [
    heading("Changes since the last pass"),
    table("changes", [
      urlColumn("URL", ([, number]) => addresses[number]),
      column("Change", ([kind]) => kind),
      detailColumn("What", ([, , what]) => what),
    ], data.changes),
  ],
};

const [overview, view] = ["overview", "view"].map((id) => document.getElementById(id));
const reportTitle = document.title;
const scrolls = new Map();

function draw(name, argument) {
  try {
    argument = decodeURIComponent(argument);
  } catch {
    return null;
  }
  return Object.hasOwn(VIEWS, name) ? VIEWS[name](argument) : null;
}

function show(event) {
  const [, name = "", argument = ""] = location.hash.match(/^#\/([^/]*)\/?(.*)/) ?? [];
  if (event) scrolls.set(new URL(event.oldURL).hash, scrollY);
  const parts = name ? draw(name, argument) ?? [heading("This report has no such view")] : [];
  view.replaceChildren(...parts.filter(Boolean));
  [overview.hidden, view.hidden] = [Boolean(name), !name];
  const title = (name ? view : overview).querySelector("h1");
  document.title = name ? `${title.textContent} - ${reportTitle}` : reportTitle;
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash.split("/")[1] === name ? "page" : null;
  if (event) title.focus({ preventScroll: true });
  scrollTo(0, scrolls.get(location.hash) ?? 0);
}

history.scrollRestoration = "manual";
document.getElementById("structure").append(...structure("/"));
addEventListener("hashchange", show);
show();
