// Counts the work that a page has handed to another thread, and tells when its own thread has nothing left to do.

const TIME_FOR_A_REPLY = 1000; // ms; a worker need not reply. One that is computing is awaited by rendering.py
const TIME_TO_COME_TO_REST = 1000; // ms, after which the page may be waiting for a timer, and gets to run one

let unfinishedWork = 0;
let onAllWorkDone = () => {};

/** Returns the function to call when that work has ended. Only its first call counts. */
function beginWork() {
  let hasEnded = false;
  unfinishedWork++;
  return () => {
    if (hasEnded) return;
    hasEnded = true;
    unfinishedWork--;
    if (unfinishedWork === 0) onAllWorkDone();
  };
}

function countUntilSettled(promise) {
  const endWork = beginWork();
  promise.then(endWork, endWork);
  return promise;
}

function countUntilEvent(target, types) {
  const endWork = beginWork();
  for (const type of types) real.listen(target, type, endWork, { once: true });
  return endWork;
}

// Methods whose work has ended when their promise is settled. Some exist only on https pages.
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
  for (const name of names.split(" ")) {
    wrap(owner, name, (original, self, args) => countUntilSettled(Reflect.apply(original, self, args)));
  }
}

// Methods whose work ends with an event: on what they return, or else on their own object.
for (const [owner, names, types] of [
  [IDBFactory.prototype, "open deleteDatabase", ["success", "error", "blocked"]],
  [IDBDatabase.prototype, "transaction", ["complete", "abort"]],
  [FileReader.prototype, "readAsArrayBuffer readAsDataURL readAsText", ["loadend"]],
]) {
  for (const name of names.split(" ")) {
    wrap(owner, name, (original, self, args) => {
      const result = Reflect.apply(original, self, args);
      countUntilEvent(result ?? self, types);
      return result;
    });
  }
}

// The page may read a body late, in pieces or never. A copy tells when it has all arrived.
wrap(window, "fetch", (original, self, args) =>
  Reflect.apply(original, self, args).then((response) => {
    countUntilSettled(response.clone().arrayBuffer());
    return response;
  }),
);

function countUntilReply(worker) {
  const endWork = countUntilEvent(worker, ["message", "error"]);
  real.setTimeout(endWork, TIME_FOR_A_REPLY);
}
wrap(Worker.prototype, "postMessage", (original, worker, args) => {
  countUntilReply(worker);
  return Reflect.apply(original, worker, args);
});
window.Worker = new Proxy(Worker, {
  construct(RealWorker, args, subclass) {
    const worker = Reflect.construct(RealWorker, args, subclass);
    countUntilReply(worker);
    return worker;
  },
});

const endLoading = beginWork();
function endLoadingIfComplete() {
  if (document.readyState === "complete") endLoading();
}
real.listen(document, "readystatechange", endLoadingIfComplete, true);

/** A task of the lowest priority runs when no other is waiting, whoever has queued it. */
const afterAllOtherTasks = () => real.postTask(() => {}, { priority: "background" });

/** Resolves to true when the page has nothing left to do, or to false if that takes too long. */
function comeToRest() {
  return new real.Promise(async (resolve) => {
    let isLate = false;
    const timer = real.setTimeout(() => {
      isLate = true;
      resolve(false);
    }, TIME_TO_COME_TO_REST);
    // It must be idle twice in a row, since a message between two ports is in no queue for a moment.
    let timesIdle = 0;
    while (timesIdle < 2 && !isLate) {
      endLoadingIfComplete(); // document.open() drops the listener above
      if (unfinishedWork > 0) {
        await new real.Promise((wake) => {
          onAllWorkDone = wake;
        });
      }
      await afterAllOtherTasks();
      const isIdle = unfinishedWork === 0 && !clock.isRunning;
      timesIdle = isIdle ? timesIdle + 1 : 0;
    }
    real.clearTimeout(timer);
    resolve(true);
  });
}
