// Counts the work that a page has handed to another thread, and tells when its own thread has nothing left to do.

const WORKERS_TURN = 1000; // ms; not every message gets a reply. A worker that is computing is awaited from outside
const PATIENCE = 1000; // after which the page may be waiting for a timer, and gets to run one

let unfinished = 0;
let wake = () => {};

/** Returns what to call when the work has ended. */
function begin() {
  let isOpen = true;
  unfinished++;
  return () => {
    if (isOpen && !--unfinished) wake();
    isOpen = false;
  };
}

function untilSettled(promise) {
  const end = begin();
  promise.then(end, end);
  return promise;
}

function untilEvent(target, ...types) {
  const end = begin();
  for (const type of types) real.listen(target, type, end, { once: true });
  return end;
}

for (const [owner, names] of [
  [Blob.prototype, "text arrayBuffer bytes"],
  [Response.prototype, "blob"],
  [WebAssembly, "compile compileStreaming instantiate instantiateStreaming"],
  [window.SubtleCrypto?.prototype, "decrypt deriveBits deriveKey digest encrypt generateKey importKey sign verify"],
  [window.CacheStorage?.prototype, "delete has keys match open"],
  [window.Cache?.prototype, "add addAll delete keys match matchAll put"],
  [window.CookieStore?.prototype, "delete get getAll set"],
  [window.StorageManager?.prototype, "estimate getDirectory persisted"],
  [IDBFactory.prototype, "databases"],
]) {
  for (const name of names.split(" ")) wrap(owner, name, (...call) => untilSettled(Reflect.apply(...call)));
}

for (const [owner, names, types] of [
  [IDBFactory.prototype, "open deleteDatabase", "success error blocked"],
  [IDBDatabase.prototype, "transaction", "complete abort"],
  [FileReader.prototype, "readAsArrayBuffer readAsDataURL readAsText", "loadend"],
]) {
  for (const name of names.split(" ")) {
    wrap(owner, name, (original, self, args) => {
      const result = Reflect.apply(original, self, args);
      untilEvent(result ?? self, ...types.split(" "));
      return result;
    });
  }
}

// The page may read a body late, in pieces or never. A copy tells when it has all arrived.
wrap(window, "fetch", (...call) =>
  Reflect.apply(...call).then((response) => {
    untilSettled(response.clone().arrayBuffer());
    return response;
  }),
);

const untilReply = (worker) => real.setTimeout(untilEvent(worker, "message", "error"), WORKERS_TURN);
wrap(Worker.prototype, "postMessage", (original, worker, args) => {
  untilReply(worker);
  return Reflect.apply(original, worker, args);
});
window.Worker = new Proxy(Worker, {
  construct(...call) {
    const worker = Reflect.construct(...call);
    untilReply(worker);
    return worker;
  },
});

const loaded = begin();
real.listen(document, "readystatechange", () => document.readyState === "complete" && loaded(), true);

/** A task of the lowest priority runs when no other is waiting, whoever has queued it. */
const lastInLine = () => real.task(() => {}, { priority: "background" });

/** Resolves to whether the page has come to rest. */
function rest() {
  return new real.Promise(async (resolve) => {
    let isLate = false;
    const timer = real.setTimeout(() => resolve(!(isLate = true)), PATIENCE);
    // Twice in a row, since a message between two ports is in no queue for a moment.
    for (let calm = 0; calm < 2 && !isLate; ) {
      if (document.readyState === "complete") loaded(); // document.open() drops the listener
      if (unfinished) await new real.Promise((resolve) => (wake = resolve));
      await lastInLine();
      calm = unfinished || clock.isRunning ? 0 : calm + 1;
    }
    real.clearTimeout(timer);
    resolve(true);
  });
}
