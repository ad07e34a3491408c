// Observers, scroll events and animations happen only when the browser draws a frame. A frame takes time, and so it is
// awaited only for a page that uses one of them.

const MOST_FRAMES = 20; // in a row, for a page that changes in each
const MOST_ANIMATIONS = 200; // that are run to their end; a carousel starts one after another
const TIME_FOR_A_FRAME = 5000; // ms; none comes to a page that has stopped its own loading

const painting = {
  hasChanged: false, // something has happened that the page may hear of in the next frame
  framesInARow: 0,
  pageWatchesScrolling: false,
  pageWatchesAnimations: false,
  animationsSeen: 0,
  observer: null,

  /** From the first call on, every change to the document asks for a frame too. */
  askForFrame() {
    this.hasChanged = true;
    if (this.observer) return;
    this.observer = new real.MutationObserver(() => {
      this.hasChanged = true;
    });
    this.observer.observe(document, { childList: true, subtree: true, attributes: true });
  },

  get needsFrame() {
    return this.hasChanged && this.framesInARow < MOST_FRAMES;
  },

  async drawFrame() {
    this.hasChanged = false;
    this.framesInARow++;
    clock.extend(0);
    if (this.pageWatchesAnimations) document.getAnimations().forEach(skipAnimation);
    await new real.Promise((resolve) => {
      real.requestAnimationFrame(resolve);
      real.setTimeout(resolve, TIME_FOR_A_FRAME);
    });
  },
};

/** Jump to its end, or else pause it. Frames come as fast as they can be made, so a spinner would take a whole core. */
function skipAnimation(animation) {
  if (animation.playState !== "running") return;
  painting.animationsSeen++;
  if (painting.animationsSeen > MOST_ANIMATIONS) {
    animation.pause();
    return;
  }
  try {
    animation.finish();
    if (painting.pageWatchesAnimations) painting.hasChanged = true;
  } catch {
    animation.pause(); // it has no end
  }
}

function skipAnimationsIn(root) {
  for (const type of ["animationstart", "transitionrun"]) {
    real.listen(root, type, ({ target }) => target.getAnimations({ subtree: true }).forEach(skipAnimation), true);
  }
  real.listen(root, "beginEvent", ({ target }) => target.ownerSVGElement?.pauseAnimations(), true);
}
skipAnimationsIn(window);

wrap(Element.prototype, "animate", (original, element, args) => {
  const animation = Reflect.apply(original, element, args);
  real.postTask(() => skipAnimation(animation));
  painting.pageWatchesAnimations = true;
  painting.askForFrame();
  return animation;
});
wrap(Document.prototype, "startViewTransition", (original, self, args) => {
  const transition = Reflect.apply(original, self, args);
  countUntilSettled(transition.updateCallbackDone);
  return transition;
});

wrap(IntersectionObserver.prototype, "observe", (original, observer, args) => {
  painting.pageWatchesScrolling = true;
  painting.askForFrame();
  return Reflect.apply(original, observer, args);
});
wrap(ResizeObserver.prototype, "observe", (original, observer, args) => {
  painting.askForFrame();
  return Reflect.apply(original, observer, args);
});

wrap(EventTarget.prototype, "addEventListener", (original, target, args) => {
  const [type] = args;
  if (type === "scroll" || type === "scrollend" || type === "contentvisibilityautostatechange") {
    painting.pageWatchesScrolling = true;
    painting.askForFrame();
  } else if (type === "animationend" || type === "transitionend") {
    painting.pageWatchesAnimations = true;
    painting.askForFrame();
  }
  return Reflect.apply(original, target, args);
});
