// The picture of the site: a card for each folder, and in it a square for each URL, coloured by its own worst finding.

import { ADDRESS, PAGE_COLUMNS, sortedBy } from "./columns.js";
import { pages } from "./data.js";
import { element, heading, remark, route, routeTo, subheading } from "./elements.js";
import { templateRemark } from "./findings.js";
import { currentRoute } from "./history.js";
import { table } from "./table.js";
import { count, formatNumber, isOwnHost, nameOf, shortUrl } from "./words.js";

const MOST_SQUARES = 120;
const MOST_CARDS = 60;
const CARDS_IN_OVERVIEW = 12;
const LEGEND = { error: "an error", warning: "a warning", note: "a note", fine: "nothing of its own" };

/** Its path. An http:// or www. twin is in the same folder as its page, and another host is a folder of its own. */
function pathOf(page) {
  if (page.path === undefined) {
    const [, host, rest] = page.url.match(/^(?:\w+:\/\/)?([^/]*)(.*)/);
    const path = shortUrl(rest).replace(/\/#!?\/?/, "/").split("?")[0]; // an application's "/#/a" counts as "/a"
    page.path = isOwnHost(host) ? path : `/${host}${path}`;
  }
  return page.path;
}

function pagesBelow(folder) {
  return pages.filter((page) => page.health !== "not checked" && pathOf(page).startsWith(folder));
}

/**
 * The pages below a folder, as cards: one for each folder within it, and one for the loose pages that are in none.
 * A folder of one page counts as a loose page. If all are in the same folder, the cards are those of that folder.
 */
function cardsOf(folder, below) {
  const groups = new Map();
  for (const page of below) {
    const path = pathOf(page);
    const name = path.slice(0, path.indexOf("/", folder.length) + 1) || folder;
    if (!groups.has(name)) groups.set(name, []);
    groups.get(name).push(page);
  }
  const cards = [];
  const loose = groups.get(folder) ?? [];
  groups.delete(folder);
  for (const [name, group] of groups) {
    if (group.length === 1) loose.push(group[0]);
    else cards.push(cardOf(name, group, false));
  }
  if (cards.length === 1 && !loose.length) return cardsOf(cards[0].folder, below);
  if (loose.length) cards.push(cardOf(folder, loose, true));
  return cards.sort(byTrouble);
}

function cardOf(folder, group, isLoose) {
  const tally = { error: 0, warning: 0, note: 0, fine: 0 };
  for (const page of group) tally[page.health]++;
  return { folder, pages: group, isLoose, tally };
}

function byTrouble(one, other) {
  return (
    other.tally.error - one.tally.error ||
    other.tally.warning - one.tally.warning ||
    other.tally.note - one.tally.note ||
    other.pages.length - one.pages.length
  );
}

function worstFirst(group) {
  return sortedBy(ADDRESS.health, group, false);
}

/** In a large folder, a square stands for several URLs. */
function drawSquares(card) {
  if (card.pages.length <= MOST_SQUARES) {
    return worstFirst(card.pages).map((page) => {
      const open = () => location.assign(routeTo(page)); // a short cut for the mouse: the folder's table has the links
      return element("i", { className: `${page.health} single`, title: nameOf(page), onclick: open });
    });
  }
  return Object.entries(card.tally).map(([health, size]) => {
    const round = health === "fine" ? Math.floor : Math.ceil; // so that one error among thousands shows
    const length = round((size * MOST_SQUARES) / card.pages.length);
    return Array.from({ length }, () => element("i", { className: health }));
  });
}

function looseName(folder) {
  return folder === "/" ? "Top level" : `Directly in ${folder}`;
}

function drawCard(card) {
  const amounts = [count(card.pages.length, "URL")];
  for (const severity of ["error", "warning"]) {
    if (card.tally[severity]) amounts.push(`${formatNumber(card.tally[severity])} with ${severity}s`);
  }
  const href = route(card.isLoose ? "directly-in" : "folder", card.folder.slice(1));
  return element(
    "div",
    { className: "card" },
    element("a", { href, className: "url" }, card.isLoose ? looseName(card.folder) : card.folder),
    remark(amounts.join(", ")),
    element("div", { className: "squares", ariaHidden: "true" }, drawSquares(card)),
  );
}

function notDrawn(cards) {
  const troubled = cards.filter((card) => card.tally.error || card.tally.warning).length;
  const trouble = `${troubled ? formatNumber(troubled) : "none"} of them with errors or warnings`;
  return `Not drawn: ${count(cards.length, "more folder")}, ${trouble}. `;
}

/** `linkToAll` leads to the picture with all its cards. */
function picture(cards, mostCards, linkToAll) {
  const keys = Object.entries(LEGEND).map(([health, text]) => element("span", { className: health }, text));
  const rest = cards.slice(mostCards);
  return [
    element("p", { className: "legend quiet" }, "The worst that each URL has:", keys),
    element("div", { className: "cards" }, cards.slice(0, mostCards).map(drawCard)),
    rest.length > 0 && remark(notDrawn(rest), element("a", { href: linkToAll, className: "on-screen" }, "Show them")),
  ];
}

export function overviewPicture() {
  return picture(cardsOf("/", pagesBelow("/")), CARDS_IN_OVERVIEW, `${route("folder")}?folders=all`);
}

function breadcrumbs(path) {
  const steps = path.split(/(?<=\/)/);
  const links = steps.map((step, index) => {
    const href = route("folder", steps.slice(0, index + 1).join(""));
    return element("a", { href }, step);
  });
  return [element("a", { href: route("folder"), ariaLabel: "The whole site" }, "/"), links];
}

function pagesTable(name, group) {
  return table({ id: "pages", name, noun: "URL", columns: PAGE_COLUMNS, rows: worstFirst(group), isMain: true });
}

/** `path` is the folder without its first slash. */
export function folderView(path) {
  const below = pagesBelow(`/${path}`);
  const mostCards = currentRoute().parameters.get("folders") === "all" ? Infinity : MOST_CARDS;
  return [
    heading(path ? breadcrumbs(path) : "Structure"),
    templateRemark(),
    picture(cardsOf(`/${path}`, below), mostCards, `${route("folder", path)}?folders=all`),
    subheading("Worst first", count(below.length, "URL")),
    pagesTable(`Pages in /${path}`, below),
  ];
}

export function loosePagesView(path) {
  const folder = `/${path}`;
  const card = cardsOf(folder, pagesBelow(folder)).find((each) => each.isLoose && each.folder === folder);
  const loose = card?.pages ?? [];
  const linkToFolder = element("a", { href: route("folder", path) }, path ? folder : "the site");
  return [
    heading(looseName(folder)),
    remark(`${count(loose.length, "URL")} outside the folders of `, linkToFolder, "."),
    pagesTable(looseName(folder), loose),
  ];
}
