"use strict";
// Text from pages only ever goes in as text nodes.
const { urls, rows } = JSON.parse(document.getElementById("data").textContent);
const FIRST_ROWS = 10;
const MORE_ROWS = 200;
const home = urls.length ? urls[0][0].split("/", 3).join("/") + "/" : null;
const number = (value) => value.toLocaleString("en");
const isError = (status) => !/^[23]/.test(status);

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

function link(url, text = url.startsWith(home) ? url.slice(home.length - 1) : url) {
  return element("a", { href: url, target: "_blank" }, text);
}

function cell(value) {
  const shown = (line) => (/^https?:\/\/\S+$/.test(line) ? link(line) : line);
  const lines = [value].flat().map((line) => (typeof line === "number" ? number(line) : shown(line)));
  const folded = lines.length > 3 ? lines.splice(1) : [];
  if (folded.length) lines.push(element("details", {}, element("summary", {}, folded.length + " more"), ...folded));
  return element("td", {}, ...lines);
}

function setUpTable(section) {
  const all = rows[section.id];
  if (!all.length) return;
  const [body, search, more, count] = ["tbody", "input", "button", ".paging span"].map((q) => section.querySelector(q));
  let matches = all;
  let haystacks;
  const show = (amount) => {
    const next = matches.slice(body.rows.length, body.rows.length + amount);
    body.append(...next.map((row) => element("tr", {}, ...row.map(cell))));
    count.textContent = number(body.rows.length) + " of " + number(matches.length);
    more.hidden = body.rows.length === matches.length;
  };
  more.onclick = () => show(MORE_ROWS);
  search.oninput = () => {
    haystacks ??= all.map((row) => row.join(" ").toLowerCase());
    const words = search.value.toLowerCase().split(/\s+/);
    matches = all.filter((_, place) => words.every((word) => haystacks[place].includes(word)));
    body.replaceChildren();
    show(FIRST_ROWS);
  };
  show(FIRST_ROWS);
}

function folderTree() {
  const newFolder = () => ({ folders: new Map(), pages: [], total: 0, errors: 0 });
  const root = newFolder();
  for (const [url, status] of urls) {
    const [scheme, , host, ...names] = url.split("?")[0].split("/");
    let folder = root;
    let prefix = "";
    for (const name of [scheme + "//" + host, ...names.slice(0, -1)]) {
      if (!folder.folders.has(name)) folder.folders.set(name, newFolder());
      folder = folder.folders.get(name);
      folder.total += 1;
      folder.errors += isError(status);
      prefix += name + "/";
    }
    folder.pages.push([url, url.slice(prefix.length) || "(index)", status]);
  }
  return root;
}

// A folder is drawn when it is opened, and a long one in steps.
function drawFolder(folder, into, open = false) {
  const items = [
    ...[...folder.folders].sort((a, b) => b[1].total - a[1].total).map((entry) => () => subfolder(...entry, open)),
    ...folder.pages.map(([url, name, status]) => () =>
      element("div", {}, link(url, name), element("small", { className: isError(status) ? "bad" : "" }, status))),
  ];
  const more = element("button", {}, "Show more");
  const show = (amount) => {
    more.before(...items.splice(0, amount).map((draw) => draw()));
    more.hidden = !items.length;
  };
  more.onclick = () => show(MORE_ROWS);
  into.append(more);
  show(3 * FIRST_ROWS);
}

function subfolder(name, folder, open) {
  const summary = element("summary", {}, name + "/", element("small", {}, number(folder.total)));
  if (folder.errors) summary.append(element("small", { className: "bad" }, number(folder.errors) + " with errors"));
  const details = element("details", { open }, summary);
  details.addEventListener("toggle", () => drawFolder(folder, details), { once: true });
  return details;
}

document.querySelectorAll(".listing").forEach(setUpTable);
drawFolder(folderTree(), document.getElementById("tree"), true);
