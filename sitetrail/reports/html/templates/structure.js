// The picture of the site: a card for each folder, and in it a square for each page, coloured by its worst finding.

const MOST_SQUARES = 240;
const MOST_CARDS = 60;

/** The path of a page of the site's own host, and "/host/path" for any other. */
function pathOf(page) {
  return (page.path ??= shortUrl(page.url).replace(/\/#!?\/?/, "/").split("?")[0].replace(/^\w+:\//, ""));
}

const pagesBelow = (folder) => pages.filter((page) => page.health !== UNREAD && pathOf(page).startsWith(folder));

/** The pages below a folder, by the folder within it that each is in. A folder of one page is that page. */
function subfolders(folder, below) {
  const groups = new Map();
  const add = (name, page) => groups.get(name)?.push(page) ?? groups.set(name, [page]);
  for (const page of below) add(pathOf(page).slice(0, pathOf(page).indexOf("/", folder.length) + 1) || folder, page);
  for (const [name, group] of [...groups]) {
    if (group.length === 1 && name !== folder && groups.delete(name)) add(folder, group[0]);
  }
  const [only] = groups.keys();
  return groups.size === 1 && only !== folder ? subfolders(only, below) : groups;
}

function squares(group, tally) {
  if (group.length <= MOST_SQUARES) {
    return [...group].sort((one, other) => one.health - other.health).map((page) => {
      const { href, text } = linkTo(page);
      return element("a", { href, title: text, className: HEALTH[page.health], tabIndex: -1 });
    });
  }
  return tally.flatMap((size, health) => {
    const length = Math.ceil((size * MOST_SQUARES) / group.length); // up, so that one error among thousands shows
    return Array.from({ length }, () => element("i", { className: HEALTH[health] }));
  });
}

function structure(folder, below = pagesBelow(folder)) {
  const cards = Array.from(subfolders(folder, below), ([name, group]) => {
    const tally = HEALTH.map(() => 0);
    for (const page of group) tally[page.health]++;
    return { name, group, tally };
  });
  cards.sort((one, other) => other.tally[0] - one.tally[0] || other.group.length - one.group.length);
  const drawn = cards.slice(0, MOST_CARDS).map(({ name, group, tally }) => {
    const troubles = [0, 1].filter((health) => tally[health]).map((h) => `${number(tally[h])} with ${HEALTH[h]}s`);
    return element(
      "div",
      { className: group.length > MOST_SQUARES / 4 ? "card large" : "card" },
      element("a", { href: route("folder", name.slice(1)), className: "url" }, name),
      element("p", { className: "quiet" }, [count(group.length, "URL"), ...troubles].join(", ")),
      element("div", { className: "squares", ariaHidden: "true" }, squares(group, tally)),
    );
  });
  const legend = HEALTH.slice(0, UNREAD).map((tone) => element("span", { className: tone }, tone));
  const left = cards.length > MOST_CARDS && `${count(cards.length - MOST_CARDS, "smaller folder")} not drawn`;
  return [
    element("p", { className: "legend quiet" }, "Each URL by its worst finding:", legend, left),
    element("div", { className: "cards" }, drawn),
  ];
}
