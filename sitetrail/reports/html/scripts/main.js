// Shows the view that the address names after its "#". The overview is in the file already, and the others are drawn.

import { urlView } from "./address.js";
import { changesForPrint, changesView } from "./changes.js";
import { element, heading } from "./elements.js";
import { findingView, findingsForPrint, ruleView, templateView } from "./findings.js";
import { beginVisit, currentRoute, restorePlace } from "./history.js";
import { filesView, pagesView, redirectsView } from "./lists.js";
import { folderView, loosePagesView, overviewPicture } from "./structure.js";

/** Each takes the rest of the address, and gives its parts, or null if there is no such thing. */
const VIEWS = new Map([
  ["rule", ruleView],
  ["finding", findingView],
  ["template", templateView],
  ["url", urlView],
  ["pages", pagesView],
  ["files", filesView],
  ["folder", folderView],
  ["directly-in", loosePagesView],
  ["redirects", redirectsView],
  ["changes", changesView],
]);

const overview = document.getElementById("overview");
const otherView = document.getElementById("view");
const appendix = document.getElementById("appendix");
const reportTitle = document.title;

function fill(container, ...parts) {
  container.replaceChildren(...element("div", {}, parts).childNodes);
}

function show() {
  beginVisit();
  const { view, argument } = currentRoute();
  const isOverview = view === "";
  if (isOverview) fill(otherView);
  else fill(otherView, VIEWS.get(view)?.(argument) ?? heading("This report has no such view"));
  overview.hidden = !isOverview;
  otherView.hidden = isOverview;

  const title = (isOverview ? overview : otherView).querySelector("h1");
  document.title = isOverview ? reportTitle : `${title.textContent} - ${reportTitle}`;
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.hash.split("/")[1] === view ? "page" : null;
  }
  return title;
}

fill(document.getElementById("picture"), overviewPicture());
show();
addEventListener("popstate", () => restorePlace(show())); // also a click on a link to "#..." fires it
addEventListener("beforeprint", () => fill(appendix, changesForPrint(), findingsForPrint()));
addEventListener("afterprint", () => fill(appendix));
