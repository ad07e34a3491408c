// The page as HTML, as it is shown: with shadow trees in place of their hosts' children, and slots filled.

const SHORT_TEXT = 500; // characters
const ELEMENTS_THAT_LOAD = "script[src], link[href], img[src], source[src], iframe[src]";

// A closed shadow root can be had only at the moment at which it is made.
const shadowRoots = new WeakMap();
const shadowOf = (element) => element.shadowRoot ?? shadowRoots.get(element);
wrap(Element.prototype, "attachShadow", (original, host, args) => {
  const root = Reflect.apply(original, host, args);
  shadowRoots.set(host, root);
  skipAnimationsIn(root);
  return root;
});

/** With those of shadow trees. */
function allElements(root = document, found = []) {
  for (const element of root.querySelectorAll("*")) {
    found.push(element);
    if (shadowOf(element)) allElements(shadowOf(element), found);
  }
  return found;
}

// A script may replace the page's address. Its links then resolve from the new one, but what it has loaded already
// came from the old one. So those URLs are noted just before the change.
const withoutFragment = (url) => url.split("#")[0];
const firstAddress = withoutFragment(location.href);
const loadedFrom = new WeakMap();
const urlAttributeOf = (element) => (element.localName === "link" ? "href" : "src");

function noteLoadedUrls() {
  for (const element of document.querySelectorAll(ELEMENTS_THAT_LOAD)) {
    if (loadedFrom.has(element) || /canonical|alternate/i.test(element.rel ?? "")) continue;
    const attribute = urlAttributeOf(element);
    loadedFrom.set(element, { written: element.getAttribute(attribute), url: element[attribute] });
  }
}
for (const name of ["pushState", "replaceState"]) {
  wrap(History.prototype, name, (original, self, args) => {
    const newAddress = args[2];
    if (newAddress) noteLoadedUrls();
    return Reflect.apply(original, self, args);
  });
}

function restoreLoadedUrl(element, copy) {
  const loaded = loadedFrom.get(element);
  if (!loaded) return;
  const attribute = urlAttributeOf(element);
  if (loaded.written === element.getAttribute(attribute)) copy.setAttribute(attribute, loaded.url);
}

function shownChildren(node) {
  const assigned = node instanceof HTMLSlotElement ? node.assignedNodes() : [];
  if (assigned.length > 0) return assigned;
  const parent = shadowOf(node) ?? node;
  return [...scrolling.rowsDroppedBy(node), ...parent.childNodes];
}

/** A copy of the page, in a document that runs and loads nothing. */
function flatCopy(hasNewAddress) {
  const inert = document.implementation.createHTMLDocument("");
  const holder = inert.createElement("div");
  const stack = [[document.documentElement, holder]]; // each node, with the parent of its copy
  while (stack.length > 0) {
    const [node, parent] = stack.pop();
    const isSlot = node instanceof HTMLSlotElement && node.getRootNode() !== document;
    const copy = isSlot ? parent : parent.appendChild(inert.importNode(node, false)); // a slot leaves only its content
    if (hasNewAddress) restoreLoadedUrl(node, copy);
    for (const child of [...shownChildren(node)].reverse()) stack.push([child, copy]);
  }
  if (hasNewAddress) {
    const base = inert.createElement("base");
    base.setAttribute("href", withoutFragment(document.baseURI));
    const head = holder.querySelector("head") ?? holder.firstChild;
    head.prepend(base);
  }
  return holder.firstChild;
}

/** The root element of what is shown. Most pages need no copy. */
function shownRoot({ asCopy = false } = {}) {
  if (!document.documentElement) return document.createElement("html");
  const hasNewAddress = withoutFragment(location.href) !== firstAddress;
  const needsCopy = asCopy || hasNewAddress || scrolling.dropped.size > 0 || allElements().some(shadowOf);
  return needsCopy ? flatCopy(hasNewAddress) : document.documentElement;
}

const htmlOf = (root) => (document.compatMode === "BackCompat" ? "" : "<!DOCTYPE html>") + root.outerHTML;
const saysLoading = (text) => /^(loading|please wait)\b.{0,30}$|^(\.\.\.|…)$/is.test(text);

/** Whether it shows nothing, or little but a word that more is coming. */
function isBlank(root) {
  const texts = document.createTreeWalker(root.querySelector("body") ?? root, NodeFilter.SHOW_TEXT);
  let length = 0;
  let isLoading = false;
  while (length < SHORT_TEXT && texts.nextNode()) {
    const { data, parentElement } = texts.currentNode;
    if (parentElement.closest("script, style, noscript, [hidden]")) continue;
    length += data.trim().length;
    if (saysLoading(data.trim())) isLoading = true;
  }
  return length === 0 || (isLoading && length < SHORT_TEXT);
}
