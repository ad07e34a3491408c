// Runs before a page's own scripts, and tells for how many seconds the page has been at rest.
(() => {
  const LONGEST_AWAITED = 3000; // ms; a longer timer is a pop-up or a poll, not content on its way
  const { setTimeout, clearTimeout } = window;
  const timers = new Set();
  let changedAt = performance.now();
  const touch = () => (changedAt = performance.now());

  if (window === top && location.protocol !== "about:") {
    // These belong to the tab, in which another page has been before.
    sessionStorage.clear();
    window.name = "";
  }

  new MutationObserver(touch).observe(document, { childList: true, characterData: true, subtree: true });
  window.setTimeout = (action, delay, ...rest) => {
    const id = setTimeout(action, delay, ...rest);
    if (delay <= LONGEST_AWAITED) {
      timers.add(id);
      setTimeout(() => timers.delete(id), delay);
    }
    return id;
  };
  window.clearTimeout = (id) => {
    timers.delete(id);
    clearTimeout(id);
  };
  window.__sitetrailQuiet = () =>
    timers.size || document.readyState === "loading" ? 0 : (performance.now() - changedAt) / 1000;
})();
