// Scrolls through a page that would notice, a screen at a time: the page itself, and then each box that scrolls.

const MOST_GROWTH = 50; // times that more may load at the end of a page, which is then an endless feed
const TIME_TO_NOTICE = 300; // ms, for a page that looks at its position on a timer
const TURNS_OF_A_WINDOW = 3; // in which a list has lost rows, for it to count as showing only those in view

const scrolling = {
  places: new Map(), // of each box: how far down we have been, and how high it was then
  growth: 0,
  turns: 0,
  isCut: false,
  box: null,
  lost: new Map(), // of each element: the rows that it has dropped, by their text, and in which turns

  /** Whether there is more to see. */
  findBox() {
    const isUnseen = (box) => {
      const place = this.places.get(box);
      return !place?.isAtEnd || box.scrollHeight > place.height;
    };
    if (this.isCut || !this.isNoticed()) return false;
    if (!(this.box?.isConnected && isUnseen(this.box))) this.box = this.boxes().find(isUnseen);
    return Boolean(this.box);
  },

  isNoticed() {
    const repeats = [...clock.timers.values()].some((timer) => timer.repeats || timer.depth > 4);
    return painting.watchesScrolling || repeats || window.onscroll || document.onscroll || elements().some((e) => e.onscroll);
  },

  boxes() {
    const page = document.scrollingElement ?? document.documentElement;
    const scrolls = (box) =>
      box !== page &&
      box.clientHeight > 0 &&
      box.scrollHeight > box.clientHeight + 1 &&
      /auto|scroll/.test(getComputedStyle(box).overflowY);
    return [page, ...elements().filter(scrolls)].filter(Boolean);
  },

  turn() {
    const { box } = this;
    const isPage = box === (document.scrollingElement ?? document.documentElement);
    const screen = Math.min(box.clientHeight || innerHeight, innerHeight);
    const before = this.places.get(box);
    if (before?.isNearEnd && box.scrollHeight > before.height && ++this.growth >= MOST_GROWTH) this.isCut = true;
    if (this.isCut) return;
    if (!this.turns++) this.watchRows();
    if (!before && !isPage) box.scrollIntoView({ block: "nearest", behavior: "instant" });

    const [from, height] = [box.scrollTop, box.scrollHeight];
    const end = Math.max(0, height - box.clientHeight);
    const top = Math.min((before?.top ?? 0) + screen * 0.9, end);
    this.places.set(box, { top, height, isAtEnd: top >= end, isNearEnd: top >= end - 2 * screen });
    box.scrollTo({ top, behavior: "instant" });
    // On a smaller screen than ours, there would have been something to scroll.
    if (box.scrollTop === from) (isPage ? document : box).dispatchEvent(new Event("scroll", { bubbles: isPage }));
    clock.extend(TIME_TO_NOTICE);
    painting.inARow = 0;
    painting.stir();
  },

  watchRows() {
    const note = ({ target, removedNodes }) => {
      for (const row of removedNodes) {
        const text = row instanceof Element && !row.isConnected && row.textContent.trim();
        if (!text || saysLoading(text)) continue;
        if (!this.lost.has(target)) this.lost.set(target, { rows: new Map(), turns: new Set() });
        this.lost.get(target).rows.set(text, row);
        this.lost.get(target).turns.add(this.turns);
      }
    };
    new real.MutationObserver((changes) => changes.forEach(note)).observe(document, { childList: true, subtree: true });
  },

  /** The rows that have scrolled out of a list which keeps only those in view. */
  rowsLostBy(list) {
    const { rows, turns } = this.lost.get(list) ?? {};
    if (!(turns?.size >= TURNS_OF_A_WINDOW)) return [];
    const present = new Set([...list.children].map((row) => row.textContent.trim()));
    return [...rows].filter(([text]) => !present.has(text)).map(([, row]) => row);
  },
};
