// A table that can be searched, sorted and saved. A page's text only ever becomes a text node.

const FIRST_ROWS = 50;
const MORE_ROWS = 200;

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.flat().filter((child) => child != null && child !== false));
  return made;
}

const number = (value) => value.toLocaleString("en");
const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
const route = (...parts) => "#/" + parts.map((part) => encodeURIComponent(part).replaceAll("%2F", "/")).join("/");
const badge = (tone, text = tone) => element("span", { className: `badge ${tone}` }, text);

function linkTo(address) {
  const name = address.url.startsWith(data.origin + "/") ? address.url.slice(data.origin.length) : address.url;
  return element("a", { href: route("url", name), className: "url" }, shortUrl(address.url));
}

// A column has a `name`, and a `value` to sort and search by. It may `draw` and `save` a row in its own way.

const column = (name, value, more) => ({ name, value, ...more });
const numberColumn = (name, value) => column(name, value, { isNumber: true });

function urlColumn(name, addressOf) {
  const whenThere = (use) => (row) => (addressOf(row) ? use(addressOf(row)) : null);
  return column(name, whenThere((address) => (address.short ??= shortUrl(address.url))), {
    draw: whenThere(linkTo),
    save: whenThere((address) => address.url),
  });
}

function healthColumn(name, healthOf) {
  const value = (row) => HEALTH[healthOf(row)];
  return column(name, value, { draw: (row) => badge(value(row)), rank: healthOf });
}

function sorted(rows, { value, rank = value }, direction) {
  const keyed = rows.map((row) => [rank(row), row]).map(([key, row]) => [key?.toLowerCase?.() ?? key, row]);
  keyed.sort(([one], [other]) => (one == null) - (other == null) || direction * ((one > other) - (one < other)));
  return keyed.map(([, row]) => row);
}

function saveCsv(name, columns, rows) {
  const cell = (value) => {
    const text = typeof value === "string" && /^[ \n]*[=+\-@\t\r]/.test(value) ? "'" + value : String(value ?? "");
    return /[",\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
  };
  const lines = [columns.map((c) => c.name), ...rows.map((row) => columns.map((c) => (c.save ?? c.value)(row)))];
  const file = new Blob(["\ufeff", ...lines.map((line) => line.map(cell).join(",") + "\r\n")], { type: "text/csv" });
  element("a", { href: URL.createObjectURL(file), download: `${name}.csv` }).click();
}

const tableStates = new Map(); // so that the back button finds a table as it was left

function table(name, allColumns, rows) {
  if (!rows.length) return element("p", { className: "quiet", id: name }, "None.");
  const key = `${location.hash} ${name}`;
  const state = tableStates.get(key) ?? { search: "", by: null, direction: 1, shown: FIRST_ROWS };
  tableStates.set(key, state);
  const columns = allColumns.filter(({ value }) => rows.some((row) => (value(row) ?? "") !== ""));
  const body = element("tbody");
  const summary = element("span", { role: "status" });
  const more = element("button", { onclick: showMore }, "Show more");
  const headings = columns.map((c) =>
    element("th", { className: c.isNumber ? "number" : "" }, element("button", { onclick: () => sortBy(c) }, c.name)),
  );
  let chosen, texts;

  function drawRow(row) {
    return element("tr", { tabIndex: -1 }, columns.map(({ name, value, draw, isNumber }) => {
      const content = draw ? draw(row) : isNumber && value(row) != null ? number(value(row)) : value(row);
      const cell = element("td", { className: isNumber ? "number" : "" }, content === "" ? null : content);
      cell.dataset.name = name;
      return cell;
    }));
  }

  function choose() {
    const words = state.search.toLowerCase().split(/\s+/).filter(Boolean);
    if (words.length) texts ??= rows.map((row) => columns.map((c) => c.value(row) ?? "").join("\n").toLowerCase());
    chosen = words.length ? rows.filter((_, at) => words.every((word) => texts[at].includes(word))) : rows;
    const by = columns.find((c) => c.name === state.by);
    if (by) chosen = sorted(chosen, by, state.direction);
    const order = state.direction > 0 ? "ascending" : "descending";
    headings.forEach((heading, at) => heading.setAttribute("aria-sort", columns[at] === by ? order : "none"));
    body.replaceChildren();
    fill();
  }

  function fill() {
    body.append(...chosen.slice(body.rows.length, state.shown).map(drawRow));
    summary.textContent = `${number(body.rows.length)} of ${number(chosen.length)}`;
    more.hidden = body.rows.length === chosen.length;
  }

  function showMore() {
    const firstNew = body.rows.length;
    state.shown = firstNew + MORE_ROWS;
    fill();
    if (more.hidden) body.rows[firstNew].focus();
  }

  function sortBy({ name, isNumber }) {
    state.direction = state.by === name ? -state.direction : isNumber ? -1 : 1;
    state.by = name;
    choose();
  }

  const search = element("input", { type: "search", placeholder: "Search", ariaLabel: "Search", value: state.search });
  search.oninput = () => {
    Object.assign(state, { search: search.value, shown: FIRST_ROWS });
    choose();
  };
  const save = element("button", { onclick: () => saveCsv(name, columns, chosen) }, "Save as CSV");
  choose();
  return element(
    "div",
    { className: "listing", id: name },
    element("p", { className: "tools" }, search, save),
    element("table", {}, element("thead", {}, element("tr", {}, headings)), body),
    element("p", { className: "tools quiet" }, summary, more),
  );
}
