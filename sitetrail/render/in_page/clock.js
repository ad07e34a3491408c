// The page's timers run on a clock of ours. It stands while a request is out, and jumps ahead when nothing else is
// pending. So a timer costs no time, and a page's own timeouts do not fire because the machine or the crawl is slow.
//
// Two marks limit the clock. It runs by itself as far as `mayReach`, and moves that only when the crawl allows the step
// "timers". A timer that is due after `horizon` is not waited for at all, or a page that ticks would never be done.
// A new timer may push the horizon out, but only a few times: with two sleeps of 8 s, one after the other, the second
// moves the horizon from 10 s to 16.1 s, and fires. All times are in milliseconds.

const LONGEST_AWAITED_DELAY = 9999; // a longer timer is a pop-up or a log-out, not content on its way
const FIRST_HORIZON = 10_000;
const STRIDE = 50; // timers this close together fire without a look at the network between them
const MOST_EXTENSIONS = 5; // of the horizon, by new timers
const LOOP_DEPTH = 3; // a timer that was set by a chain of so many others is taken for a loop, and extends nothing
const QUICK_FRAMES = 120; // an animation that goes on beyond these is slowed down

const clock = {
  timers: new Map(),
  lastId: 0,
  now: 0,
  mayReach: STRIDE,
  horizon: FIRST_HORIZON,
  extensionsLeft: MOST_EXTENSIONS,
  longestDelay: LONGEST_AWAITED_DELAY,
  skipped: 0, // how far the page's time is ahead of the real one
  firing: null, // the timer whose action is running
  isRunning: false,

  add(action, wantedDelay, repeats = false, id = ++this.lastId) {
    const depth = this.firing ? this.firing.depth + 1 : 0;
    // As in the HTML standard: a delay is a 32-bit integer, and that of a deeply nested timer is at least 4.
    const delay = Math.max(wantedDelay | 0, depth > 4 ? 4 : 0);
    const due = this.now + delay;
    this.timers.set(id, { id, action, delay, repeats, depth, due, dueForThePage: performance.now() + delay });

    const mayExtend = this.extensionsLeft > 0 && depth < LOOP_DEPTH && delay <= this.longestDelay;
    if (mayExtend && due > this.horizon - STRIDE) {
      this.extensionsLeft--;
      this.horizon = due + 2 * STRIDE;
    }
    if (due <= this.mayReach) this.run();
    return id;
  },

  /** The first timer that is worth waiting for. */
  next() {
    let first;
    for (const timer of this.timers.values()) {
      const isAwaited = timer.delay <= this.longestDelay && timer.due <= this.horizon;
      if (isAwaited && (!first || timer.due < first.due)) first = timer;
    }
    return first;
  },

  /** The same, if it may fire now. */
  nextInReach() {
    const timer = this.next();
    return timer && timer.due <= this.mayReach ? timer : undefined;
  },

  /** Jump to the next timer. */
  advance() {
    this.mayReach = (this.next()?.due ?? this.now) + STRIDE;
    this.run();
  },

  /** Leave the page so much time to react to something that has just happened. */
  extend(time) {
    this.horizon = Math.max(this.horizon, this.now + time);
    this.extensionsLeft = MOST_EXTENSIONS;
  },

  /** Fire the timers in reach, each in a task of its own, as a browser would. */
  async run() {
    if (this.isRunning) return;
    this.isRunning = true;
    while (await real.postTask(() => this.fireNext())) {
      this.firing = null; // only now, so that the promises which the timer resolved count as part of it
    }
    this.isRunning = false;
    if (this.nextInReach()) this.run();
  },

  /** Whether there was a timer to fire. */
  fireNext() {
    const timer = this.nextInReach();
    if (!timer) return false;
    this.now = Math.max(this.now, timer.due);
    this.skipped += Math.max(0, Math.ceil(timer.dueForThePage - performance.now()));
    this.firing = timer;
    this.timers.delete(timer.id);
    if (timer.repeats) this.add(timer.action, timer.delay, true, timer.id);
    try {
      timer.action();
    } catch (error) {
      reportError(error);
    }
    return true;
  },
};

/** A timer's handler is a function, or code in a string. */
function asAction(handler, args) {
  if (typeof handler === "function") return () => handler.apply(window, args);
  return () => window.eval(String(handler)); // called so, it runs in the page's scope and not in ours
}

window.setTimeout = (handler, delay, ...args) => clock.add(asAction(handler, args), delay);
window.setInterval = (handler, delay, ...args) => clock.add(asAction(handler, args), delay, true);
window.requestAnimationFrame = (action) => {
  const isLongAnimation = clock.firing !== null && clock.firing.depth > QUICK_FRAMES;
  return clock.add(() => action(performance.now()), isLongAnimation ? 250 : 16);
};
window.requestIdleCallback = (action) =>
  clock.add(() => {
    const end = real.now() + 50;
    action({ didTimeout: false, timeRemaining: () => Math.max(0, end - real.now()) });
  }, 20);
for (const name of ["clearTimeout", "clearInterval", "cancelAnimationFrame", "cancelIdleCallback"]) {
  window[name] = (id) => {
    clock.timers.delete(Number(id));
  };
}

// The time that the page reads jumps too, because a debounce compares the time before and after its timer.
performance.now = () => real.now() + clock.skipped;
wrap(Date, "now", (realNow) => realNow() + clock.skipped);
window.Date = new Proxy(Date, {
  construct: (RealDate, args, subclass) => Reflect.construct(RealDate, args.length ? args : [RealDate.now()], subclass),
});
Date.prototype.constructor = Date;
