// What the browser's history remembers.
//
// A table's search and sort are in the address, as in "#/pages?search=boots&sort=-size", so that they can be shared.
// The scroll, the focus and the number of rows shown belong to one entry of the history. Back finds them again, and a
// fresh link to the same view makes a new entry, which has none.

import { unescaped } from "./words.js";

const FOCUSABLE = "a, button, input, summary";

const visits = new Map(); // by the id in the state of each entry
let currentVisit = null;
let lastUsed = null; // the element that was last focused or clicked. Safari does not focus a link that is clicked

/** The parts of the address after the "#". */
export function currentRoute() {
  const [, view = "", argument = "", query = ""] = location.hash.match(/^#\/([^/?]*)\/?([^?]*)\??(.*)/) ?? [];
  return { view, argument: unescaped(argument), parameters: new URLSearchParams(query) };
}

/** An empty value removes the parameter. */
export function setParameter(name, value) {
  const { parameters } = currentRoute();
  if (value) parameters.set(name, value);
  else parameters.delete(name);
  const path = location.hash.split("?")[0];
  const query = parameters.toString();
  history.replaceState(history.state, "", query ? `${path}?${query}` : path);
}

/** How many rows each table of this visit shows, by its id. */
export function shownRows() {
  return currentVisit.shownRows;
}

/** Notes how the last view was left. Call it before the next one is drawn. */
export function beginVisit() {
  if (currentVisit) {
    currentVisit.scroll = scrollY;
    currentVisit.focusIndex = Array.from(document.querySelectorAll(FOCUSABLE)).indexOf(lastUsed);
    currentVisit.focusTop = lastUsed?.getBoundingClientRect().top;
  }
  if (!visits.has(history.state?.id)) {
    const id = `${performance.timeOrigin} ${visits.size}`; // the entries from before a reload have other ids
    history.replaceState({ id }, "");
    visits.set(id, { scroll: 0, focusIndex: -1, shownRows: new Map() });
  }
  currentVisit = visits.get(history.state.id);
}

/** Puts the scroll and the focus back. A view that is new starts at the top, with the focus on `fallback`. */
export function restorePlace(fallback) {
  scrollTo(0, currentVisit.scroll);
  const focused = document.querySelectorAll(FOCUSABLE)[currentVisit.focusIndex];
  lastUsed = focused ?? null;
  (focused ?? fallback)?.focus({ preventScroll: true });
  // A very long table only estimates the height of the rows out of sight, so the same scroll may be another row.
  if (focused) scrollBy(0, focused.getBoundingClientRect().top - currentVisit.focusTop);
}

history.scrollRestoration = "manual";
for (const type of ["focusin", "click"]) {
  addEventListener(type, (event) => (lastUsed = event.target.closest?.(FOCUSABLE) ?? lastUsed), { capture: true });
}
