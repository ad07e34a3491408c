// The two functions that rendering.py calls. That file explains how it and the page take turns.

const HORIZON_OF_A_BLANK_PAGE = 60_000; // ms; a page that has nothing to show is waited for longer
const AT_ONCE = 1000; // ms; a page that leaves sooner is never seen by a person

/** Take the step that the crawl has allowed, and say which would come next. "" means none: look again. */
async function look(step) {
  if (step === "timers") {
    clock.advance();
  } else if (step === "frame") {
    await painting.drawFrame();
  } else if (step === "scroll") {
    scrolling.turn();
    await painting.drawFrame();
  } else if (step === "stop") {
    scrolling.isCut = true;
  }

  const isAtRest = await comeToRest();
  if (clock.next()) return { next: "timers" };
  if (!isAtRest) return { next: "" };
  if (painting.needsFrame) return { next: "frame" };
  if (scrolling.chooseBox()) return { next: "scroll" };

  const root = shownRoot();
  const state = { next: "done", html: htmlOf(root), isBlank: isBlank(root), isCut: scrolling.isCut };
  if (state.isBlank && clock.longestDelay < HORIZON_OF_A_BLANK_PAGE) {
    clock.longestDelay = HORIZON_OF_A_BLANK_PAGE;
    clock.extend(HORIZON_OF_A_BLANK_PAGE);
    if (clock.next()) return { next: "timers" };
  }
  return state;
}

/**
 * The HTML of a page that a script sends elsewhere.
 * If it leaves at once, its relative links are meant for that other place, and so they are dropped.
 */
function leave() {
  const root = shownRoot({ asCopy: true });
  if (clock.now < AT_ONCE) {
    for (const link of root.querySelectorAll("a[href]")) {
      const startsWithSlashOrScheme = /^\s*(\/|[a-z][\w+.-]*:)/i.test(link.getAttribute("href"));
      if (!startsWithSlashOrScheme) link.removeAttribute("href");
    }
  }
  return htmlOf(root);
}

Object.defineProperty(window, "__sitetrail", { value: Object.freeze({ look, leave }) });
