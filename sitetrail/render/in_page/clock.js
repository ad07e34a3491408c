// The page's timers run on a clock of ours. It stands while a request is out, and jumps ahead when nothing else is
// pending. So a timer costs no time, and a page's own timeouts do not fire because the machine or the crawl is slow.

const real = {
  setTimeout: setTimeout.bind(window),
  clearTimeout: clearTimeout.bind(window),
  frame: requestAnimationFrame.bind(window),
  now: performance.now.bind(performance),
  task: scheduler.postTask.bind(scheduler),
  listen: Function.call.bind(EventTarget.prototype.addEventListener),
  Promise, // which zone.js and polyfills replace
  MutationObserver,
};

/** Put `around(original, self, args)` in the place of a method. */
function wrap(owner, name, around) {
  if (owner?.[name]) owner[name] = new Proxy(owner[name], { apply: around });
}

const LONGEST_AWAITED = 9999; // ms; a longer timer is a pop-up or a log-out, not content on its way
const FIRST_HORIZON = 10_000;
const STRIDE = 50; // timers this close together need no look at the network between them
const CREDIT = 5;
const QUICK_FRAMES = 120; // an animation that goes on beyond these is slowed down

const clock = {
  timers: new Map(),
  lastId: 0,
  now: 0,
  mayReach: STRIDE,
  horizon: FIRST_HORIZON,
  longest: LONGEST_AWAITED,
  skipped: 0, // ms by which the page's time is ahead of the real one
  credit: CREDIT, // how many new timers may still move the horizon
  firing: null,
  isRunning: false,

  add(action, delay, repeats = false, id = ++this.lastId) {
    const depth = this.firing ? this.firing.depth + 1 : 0;
    delay = Math.max(delay | 0, depth > 4 ? 4 : 0);
    this.timers.set(id, { id, action, delay, repeats, depth, due: this.now + delay, at: performance.now() + delay });
    if (this.credit && depth < 3 && delay <= this.longest && this.now + delay > this.horizon - STRIDE) {
      this.credit--;
      this.horizon = this.now + delay + 2 * STRIDE;
    }
    if (this.now + delay <= this.mayReach) this.run();
    return id;
  },

  /** The first timer that is worth waiting for. */
  next() {
    let first;
    for (const timer of this.timers.values()) {
      if (timer.delay <= this.longest && timer.due <= this.horizon && !(first?.due <= timer.due)) first = timer;
    }
    return first;
  },

  advance() {
    this.mayReach = (this.next()?.due ?? this.now) + STRIDE;
    this.run();
  },

  /** Leave time for what the page does about something that has just happened. */
  extend(ms) {
    this.horizon = Math.max(this.horizon, this.now + ms);
    this.credit = CREDIT;
  },

  async run() {
    if (this.isRunning) return;
    this.isRunning = true;
    while (await real.task(() => this.fire())) this.firing = null;
    this.isRunning = false;
    if (this.next()?.due <= this.mayReach) this.run();
  },

  fire() {
    const timer = this.next();
    if (!(timer?.due <= this.mayReach)) return false;
    this.now = Math.max(this.now, timer.due);
    this.skipped += Math.max(0, Math.ceil(timer.at - performance.now()));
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

const asAction = (handler, args) =>
  typeof handler === "function" ? () => handler.apply(window, args) : () => (0, eval)(String(handler));
window.setTimeout = (handler, delay, ...args) => clock.add(asAction(handler, args), delay);
window.setInterval = (handler, delay, ...args) => clock.add(asAction(handler, args), delay, true);
window.requestAnimationFrame = (action) =>
  clock.add(() => action(performance.now()), clock.firing?.depth > QUICK_FRAMES ? 250 : 16);
window.requestIdleCallback = (action) =>
  clock.add(() => {
    const end = real.now() + 50;
    action({ didTimeout: false, timeRemaining: () => Math.max(0, end - real.now()) });
  }, 20);
for (const name of ["clearTimeout", "clearInterval", "cancelAnimationFrame", "cancelIdleCallback"]) {
  window[name] = (id) => void clock.timers.delete(Number(id));
}

// A debounce compares the time before and after its timer.
performance.now = () => real.now() + clock.skipped;
wrap(Date, "now", (now) => now() + clock.skipped);
window.Date = Date.prototype.constructor = new Proxy(Date, {
  construct: (RealDate, args, kind) => Reflect.construct(RealDate, args.length ? args : [RealDate.now()], kind),
});
