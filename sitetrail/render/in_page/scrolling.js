// Scrolls through a page that would notice, a screen at a time: first the page itself, and then each box that scrolls.
// One such move is a turn. A virtual list keeps only the rows in view, so the rows that it drops are collected.

const MOST_GROWTH = 50; // times that more may load at the end of a page, which is then an endless feed
const TIME_TO_NOTICE = 300; // ms, for a page that looks at its position on a timer
const TURNS_OF_A_VIRTUAL_LIST = 3; // a list that has dropped rows in so many turns is one
const SHARE_OF_A_SCREEN = 0.9; // that one turn moves

const pageBox = () => document.scrollingElement ?? document.documentElement;

const scrolling = {
  positions: new Map(), // for each box: how far down we have been, and how high it was then
  box: null, // the one that is being scrolled
  turns: 0,
  timesGrown: 0,
  isCut: false,
  dropped: new Map(), // for each element: the rows that it has dropped, by their text, and in which turns

  /** Choose the box for the next turn. False if there is no more to see. */
  chooseBox() {
    if (this.isCut || !this.wouldBeNoticed()) return false;
    if (!this.box?.isConnected || !this.hasUnseenPart(this.box)) {
      this.box = this.boxes().find((box) => this.hasUnseenPart(box));
    }
    return Boolean(this.box);
  },

  hasUnseenPart(box) {
    const position = this.positions.get(box);
    return !position?.isAtEnd || box.scrollHeight > position.height;
  },

  wouldBeNoticed() {
    if (painting.pageWatchesScrolling || window.onscroll || document.onscroll) return true;
    const mayPollItsPosition = [...clock.timers.values()].some((timer) => timer.repeats || timer.depth > 4);
    return mayPollItsPosition || allElements().some((element) => element.onscroll);
  },

  boxes() {
    const page = pageBox();
    const scrolls = (box) =>
      box !== page &&
      box.clientHeight > 0 &&
      box.scrollHeight > box.clientHeight + 1 &&
      /auto|scroll/.test(getComputedStyle(box).overflowY);
    return [page, ...allElements().filter(scrolls)].filter(Boolean);
  },

  turn() {
    const { box } = this;
    const before = this.positions.get(box);
    if (before?.isNearEnd && box.scrollHeight > before.height) {
      this.timesGrown++;
      if (this.timesGrown >= MOST_GROWTH) this.isCut = true;
    }
    if (this.isCut) return;
    if (this.turns === 0) this.collectDroppedRows();
    this.turns++;
    if (!before && box !== pageBox()) box.scrollIntoView({ block: "nearest", behavior: "instant" });

    this.moveDown(box, before?.top ?? 0);
    clock.extend(TIME_TO_NOTICE);
    painting.framesInARow = 0;
    painting.askForFrame();
  },

  moveDown(box, lastTop) {
    const screen = Math.min(box.clientHeight || innerHeight, innerHeight);
    const height = box.scrollHeight;
    const end = Math.max(0, height - box.clientHeight);
    const top = Math.min(lastTop + screen * SHARE_OF_A_SCREEN, end);
    this.positions.set(box, { top, height, isAtEnd: top >= end, isNearEnd: top >= end - 2 * screen });

    const topBefore = box.scrollTop;
    box.scrollTo({ top, behavior: "instant" });
    if (box.scrollTop === topBefore) {
      // Nothing has moved, but on a smaller screen than ours it would have, and the page may be waiting for that.
      const isPage = box === pageBox();
      const target = isPage ? document : box;
      target.dispatchEvent(new Event("scroll", { bubbles: isPage }));
    }
  },

  collectDroppedRows() {
    const collect = ({ target: list, removedNodes }) => {
      for (const row of removedNodes) {
        if (!(row instanceof Element) || row.isConnected) continue;
        const text = row.textContent.trim();
        if (!text || saysLoading(text)) continue;
        if (!this.dropped.has(list)) this.dropped.set(list, { rows: new Map(), turns: new Set() });
        const { rows, turns } = this.dropped.get(list);
        rows.set(text, row);
        turns.add(this.turns);
      }
    };
    const observer = new real.MutationObserver((changes) => changes.forEach(collect));
    observer.observe(document, { childList: true, subtree: true });
  },

  /** The rows that have scrolled out of an element, if it is a virtual list. */
  rowsDroppedBy(list) {
    const dropped = this.dropped.get(list);
    if (!dropped || dropped.turns.size < TURNS_OF_A_VIRTUAL_LIST) return [];
    const present = new Set([...list.children].map((row) => row.textContent.trim()));
    return [...dropped.rows].filter(([text]) => !present.has(text)).map(([, row]) => row);
  },
};
