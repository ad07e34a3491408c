// The page as HTML, as it is shown: with shadow trees in place of their hosts' children, and slots filled.

const SHORT_TEXT = 500;
const LOADS = "script[src], link[href], img[src], source[src], iframe[src]";

const closedRoots = new WeakMap();
const shadowOf = (element) => element.shadowRoot ?? closedRoots.get(element);
wrap(Element.prototype, "attachShadow", (original, host, args) => {
  const root = Reflect.apply(original, host, args);
  closedRoots.set(host, root);
  hurryAnimationsIn(root);
  return root;
});

function elements(root = document, found = []) {
  for (const element of root.querySelectorAll("*")) {
    found.push(element);
    if (shadowOf(element)) elements(shadowOf(element), found);
  }
  return found;
}

// What was loaded before a script replaced the address came from the old one.
const firstAddress = location.href.split("#")[0];
const loadedFrom = new WeakMap();
const sourceOf = (element) => (element.localName === "link" ? "href" : "src");
for (const name of ["pushState", "replaceState"]) {
  wrap(History.prototype, name, (...call) => {
    for (const element of call[2][2] ? document.querySelectorAll(LOADS) : []) {
      const source = sourceOf(element);
      if (loadedFrom.has(element) || /canonical|alternate/i.test(element.rel ?? "")) continue;
      loadedFrom.set(element, { written: element.getAttribute(source), url: element[source] });
    }
    return Reflect.apply(...call);
  });
}

function shownChildren(node) {
  const assigned = node instanceof HTMLSlotElement ? node.assignedNodes() : [];
  return assigned.length ? assigned : [...scrolling.rowsLostBy(node), ...(shadowOf(node) ?? node).childNodes];
}

/** A copy in a document that runs and loads nothing. */
function flattened(hasMoved) {
  const inert = document.implementation.createHTMLDocument("");
  const holder = inert.createElement("div");
  for (const stack = [[document.documentElement, holder]]; stack.length; ) {
    const [node, parent] = stack.pop();
    const isSlot = node instanceof HTMLSlotElement && node.getRootNode() !== document;
    const copy = isSlot ? parent : parent.appendChild(inert.importNode(node, false));
    const origin = hasMoved && loadedFrom.get(node);
    if (origin && origin.written === node.getAttribute(sourceOf(node))) copy.setAttribute(sourceOf(node), origin.url);
    for (const child of [...shownChildren(node)].reverse()) stack.push([child, copy]);
  }
  if (hasMoved) {
    const base = inert.createElement("base");
    base.setAttribute("href", document.baseURI.split("#")[0]);
    (holder.querySelector("head") ?? holder.firstChild).prepend(base);
  }
  return holder.firstChild;
}

function shown({ asCopy = false } = {}) {
  if (!document.documentElement) return document.createElement("html");
  const hasMoved = location.href.split("#")[0] !== firstAddress;
  const isPlain = !(asCopy || hasMoved || scrolling.lost.size || elements().some(shadowOf));
  return isPlain ? document.documentElement : flattened(hasMoved);
}

const htmlOf = (root) => (document.compatMode === "BackCompat" ? "" : "<!DOCTYPE html>") + root.outerHTML;
const saysLoading = (text) => /^(loading|please wait)\b[^]{0,30}$|^(\.\.\.|…)$/i.test(text);

/** Whether it shows nothing, or little but a word that more is coming. */
function isBlank(root) {
  const texts = document.createTreeWalker(root.querySelector("body") ?? root, NodeFilter.SHOW_TEXT);
  let length = 0;
  let isLoading = false;
  while (length < SHORT_TEXT && texts.nextNode()) {
    const { data, parentElement } = texts.currentNode;
    if (parentElement.closest("script, style, noscript, [hidden]")) continue;
    length += data.trim().length;
    isLoading ||= saysLoading(data.trim());
  }
  return !length || (isLoading && length < SHORT_TEXT);
}
