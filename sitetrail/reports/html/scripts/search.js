// What a search matches. A row must show every word, and an address may be typed in any of its spellings.

import { addressByUrl, data } from "./data.js";
import { isOwnHost, nameOf, unescaped } from "./words.js";

/** Without the differences that a search ignores: case, escapes, and the kind of white space. */
function folded(text) {
  return text.replace(/(?:%[0-9a-f]{2})+/gi, unescaped).normalize().toLowerCase().replace(/[^\S ]/g, " ");
}

/** Text that terms can be looked for in. It opens with a space, so that a term can ask for the start of a word. */
export function searchable(text) {
  return ` ${folded(text)}`;
}

export function searchableName(address) {
  address.searchableName ??= searchable(nameOf(address));
  return address.searchableName;
}

/** The URL that a word stands for, or null. The scheme may be missing, and the whole of it may be escaped. */
export function pastedUrl(word) {
  let text = /^https?%3a/i.test(word) ? unescaped(word) : word;
  if (text.includes("/") && isOwnHost(text.split("/")[0].toLowerCase())) {
    text = `${new URL(data.origin).protocol}//${text}`;
  }
  if (!/^https?:\/\//i.test(text)) return null;
  try {
    const url = new URL(text);
    if (!addressByUrl.has(url.href)) url.hash = ""; // a place within a page stands for the page
    return url;
  } catch {
    return null;
  }
}

/** Rows show the site's addresses as paths, so "https://example.com/a" also matches a word that starts with "/a". */
function spellingsOf(word) {
  const url = pastedUrl(word);
  if (!url) return [folded(word)];
  const spellings = [folded(word), folded(url.href)];
  if (isOwnHost(url.host)) spellings.push(searchable(url.pathname + url.search + url.hash));
  return spellings;
}

/** For each word of a search, a function that says whether some `searchable` text has it. */
export function termsOf(search) {
  const words = search.split(/\s+/).filter(Boolean);
  return words.map(spellingsOf).map((spellings) => (text) => spellings.some((spelling) => text.includes(spelling)));
}
