// The browser's own functions, saved before we or the page replace them, and the way in which we replace them.

const real = {
  setTimeout: setTimeout.bind(window),
  clearTimeout: clearTimeout.bind(window),
  requestAnimationFrame: requestAnimationFrame.bind(window),
  now: performance.now.bind(performance),
  postTask: scheduler.postTask.bind(scheduler),
  listen: Function.call.bind(EventTarget.prototype.addEventListener), // listen(target, type, listener, options)
  Promise, // which zone.js and polyfills replace
  MutationObserver,
};

/**
 * Put `around(original, self, args)` in the place of a method, if this browser has the method.
 * `Reflect.apply(original, self, args)` makes the call that the page meant.
 */
function wrap(owner, name, around) {
  if (owner?.[name]) owner[name] = new Proxy(owner[name], { apply: around });
}
