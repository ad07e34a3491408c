// What the crawl calls. `look` takes the step that it has been allowed, and says which would come next.

const LAST_HORIZON = 60_000; // ms, for a page that still has nothing to show
const AT_ONCE = 1000; // a page that leaves sooner is never seen

async function look(step) {
  if (step === "timers") clock.advance();
  else if (step === "scroll") scrolling.turn();
  else if (step === "stop") scrolling.isCut = true;
  if (step === "frame" || step === "scroll") await painting.show();

  const isAtRest = await rest();
  if (clock.next()) return { next: "timers" };
  if (!isAtRest) return { next: "" };
  if (painting.isWanted) return { next: "frame" };
  if (scrolling.findBox()) return { next: "scroll" };

  const root = shown();
  const state = { next: "done", html: htmlOf(root), isBlank: isBlank(root), isCut: scrolling.isCut };
  if (state.isBlank && clock.longest < LAST_HORIZON) {
    clock.longest = LAST_HORIZON;
    clock.extend(LAST_HORIZON);
    if (clock.next()) return { next: "timers" };
  }
  return state;
}

/** For a page that a script sends elsewhere. If it does so at once, its relative links are meant for that place. */
function leave() {
  const root = shown({ asCopy: true });
  for (const link of clock.now < AT_ONCE ? root.querySelectorAll("a[href]") : []) {
    if (!/^\s*(\/|[a-z][\w+.-]*:)/i.test(link.getAttribute("href"))) link.removeAttribute("href");
  }
  return htmlOf(root);
}

Object.defineProperty(window, "__sitetrail", { value: Object.freeze({ look, leave }) });
