// The small parts that views are made of. A page's text only ever becomes a text node.

import { addressByUrl } from "./data.js";
import { nameOf, shortUrl, withoutOrigin } from "./words.js";

/** Children may be nested in arrays. Those that are null, false or empty are left out. */
export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.flat(Infinity).filter((child) => child != null && child !== false && child !== ""));
  return made;
}

export function heading(...text) {
  return element("h1", { tabIndex: -1 }, text);
}

/** The amount says what it counts, as in "3 pages". */
export function subheading(title, amount, tag = "h2") {
  return element(tag, {}, title, " ", element("small", {}, amount));
}

export function remark(...text) {
  return element("p", { className: "quiet" }, text);
}

export function badge(tone, text = tone) {
  return element("span", { className: `badge ${tone.replace(" ", "-")}` }, text);
}

/** Parts that stay on one printed page. Firefox does not keep a heading with what follows it by any other means. */
export function together(...parts) {
  return element("div", { className: "together" }, parts);
}

/** Pairs of a name and a value. Those without a value are left out. */
export function definitions(pairs) {
  const known = pairs.filter(([, value]) => value);
  return element("dl", {}, known.map(([name, value]) => [element("dt", {}, name), element("dd", {}, value)]));
}

/** The address of a view, such as "#/url//shop/boots". */
export function route(view, argument = "") {
  return `#/${view}/${encodeURIComponent(argument).replaceAll("%2F", "/")}`;
}

export function routeTo(address) {
  return route("url", withoutOrigin(address.url));
}

export function linkTo(address) {
  return element("a", { href: routeTo(address), className: "url" }, nameOf(address));
}

/** A sentence of the audit, split so that each address is a part of its own. What it quotes from a page stays whole. */
function partsOf(sentence) {
  return sentence.split(/(".*"|https?:\/\/[^\s"]*[^\s",)])/);
}

function isUrl(part) {
  return /^https?:\/\/\S+$/.test(part);
}

/** The sentence with its addresses short, and as links where the report has a view of them. */
export function withLinks(sentence) {
  return partsOf(sentence).map((part) => {
    if (addressByUrl.has(part)) return linkTo(addressByUrl.get(part));
    return isUrl(part) ? shortUrl(part) : part;
  });
}

/** The text that `withLinks` shows. */
export function withShortUrls(sentence) {
  return partsOf(sentence)
    .map((part) => (isUrl(part) ? shortUrl(part) : part))
    .join("");
}
