// Replaces what a page must not have, or would wait for in vain.

// These belong to the tab, in which another page has been before.
if (performance.getEntriesByType("navigation")[0]?.type !== "reload") {
  sessionStorage.clear();
  window.name = "";
}
history.back = () => {};
history.forward = () => {};
wrap(history, "go", (go, self, [steps]) => {
  if (!steps) go.call(self); // that is a reload
});

window.open = () => null;
window.print = () => {};
window.close = () => {};
delete window.SharedWorker;
// A service worker would answer requests without our seeing them, so its registration never finishes.
wrap(window.ServiceWorkerContainer?.prototype, "register", () => new real.Promise(() => {}));

// It stays "connecting" for ever, since an error might make the page hide what it has.
window.WebSocket = class WebSocket extends EventTarget {
  static CONNECTING = 0;
  static OPEN = 1;
  static CLOSING = 2;
  static CLOSED = 3;
  constructor(url) {
    super();
    this.url = String(url);
    this.readyState = WebSocket.CONNECTING;
  }
  send() {}
  close() {}
};

// No image is loaded, but a page may hold back its content until one is.
window.Image = new Proxy(Image, {
  construct(RealImage, args, subclass) {
    const image = Reflect.construct(RealImage, args, subclass);
    image.decode = async () => {};
    clock.add(() => {
      if (image.src.startsWith("http")) image.dispatchEvent(new Event("load"));
    }, 0);
    return image;
  },
});
