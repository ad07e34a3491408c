// Observers, scroll events and animations happen only in a frame. A frame takes time, and so is awaited only for a
// page that uses them.

const MOST_FRAMES = 20; // in a row, for a page that changes in each
const MOST_ANIMATIONS = 200; // that are run to their end; a carousel starts one after another

const painting = {
  isStirred: false, // something has happened that the next frame may have news of
  inARow: 0,
  watchesScrolling: false,
  watchesAnimations: false,
  animationsEnded: 0,
  changes: null,

  stir() {
    this.isStirred = true;
    if (!this.changes) {
      this.changes = new real.MutationObserver(() => (this.isStirred = true));
      this.changes.observe(document, { childList: true, subtree: true, attributes: true });
    }
  },

  get isWanted() {
    return this.isStirred && this.inARow < MOST_FRAMES;
  },

  async show() {
    this.isStirred = false;
    this.inARow++;
    clock.extend(0);
    if (this.watchesAnimations) document.getAnimations().forEach(hurry);
    await new real.Promise((resolve) => {
      real.frame(resolve);
      real.setTimeout(resolve, PATIENCE * 5); // none comes to a page that has stopped its own loading
    });
  },
};

/** Frames come as fast as they can be made, so a spinner would take a whole core. */
function hurry(animation) {
  if (animation.playState !== "running") return;
  try {
    if (painting.animationsEnded++ >= MOST_ANIMATIONS) throw new RangeError();
    animation.finish();
    painting.isStirred ||= painting.watchesAnimations;
  } catch {
    animation.pause(); // it has no end
  }
}

function hurryAnimationsIn(root) {
  for (const type of ["animationstart", "transitionrun"]) {
    real.listen(root, type, ({ target }) => target.getAnimations({ subtree: true }).forEach(hurry), true);
  }
  real.listen(root, "beginEvent", ({ target }) => target.ownerSVGElement?.pauseAnimations(), true);
}
hurryAnimationsIn(window);

wrap(Element.prototype, "animate", (...call) => {
  const animation = Reflect.apply(...call);
  real.task(() => hurry(animation));
  painting.watchesAnimations = true;
  painting.stir();
  return animation;
});
wrap(Document.prototype, "startViewTransition", (...call) => {
  const transition = Reflect.apply(...call);
  untilSettled(transition.updateCallbackDone);
  return transition;
});

for (const Observer of [IntersectionObserver, ResizeObserver]) {
  wrap(Observer.prototype, "observe", (...call) => {
    painting.watchesScrolling ||= Observer === IntersectionObserver;
    painting.stir();
    return Reflect.apply(...call);
  });
}

wrap(EventTarget.prototype, "addEventListener", (original, target, args) => {
  const [type] = args;
  if (type === "scroll" || type === "scrollend" || type === "contentvisibilityautostatechange") {
    painting.watchesScrolling = true;
    painting.stir();
  } else if (type === "animationend" || type === "transitionend") {
    painting.watchesAnimations = true;
    painting.stir();
  }
  return Reflect.apply(original, target, args);
});
