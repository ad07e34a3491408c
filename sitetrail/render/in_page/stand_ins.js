// What a page must not have, or would wait for in vain.

// These belong to the tab, in which another page has been before.
if (performance.getEntriesByType("navigation")[0]?.type !== "reload") {
  sessionStorage.clear();
  window.name = "";
}
history.back = history.forward = () => {};
wrap(history, "go", (go, self, [steps]) => (steps ? undefined : go.call(self)));

window.open = () => null;
window.print = window.close = () => {};
delete window.SharedWorker;
// It would answer requests behind our back.
wrap(window.ServiceWorkerContainer?.prototype, "register", () => new real.Promise(() => {}));

// It never connects, since an error might make the page hide what it has.
window.WebSocket = class WebSocket extends EventTarget {
  static CONNECTING = 0;
  static OPEN = 1;
  static CLOSING = 2;
  static CLOSED = 3;
  constructor(url) {
    super();
    Object.assign(this, { url: String(url), readyState: 0 });
  }
  send() {}
  close() {}
};

// No image is loaded, but a page may hold back its content until one is.
window.Image = new Proxy(Image, {
  construct(...call) {
    const image = Reflect.construct(...call);
    image.decode = async () => {};
    clock.add(() => /^http/.test(image.src) && image.dispatchEvent(new Event("load")), 0);
    return image;
  },
});
