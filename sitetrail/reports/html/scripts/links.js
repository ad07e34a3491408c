// Which pages link to an address or load it. The data holds only the other direction, to stay small.

import { addresses, numbersIn } from "./data.js";

/**
 * Calls `visit(holder, target, through)` once for each address that a holder links to or loads.
 * A link to a redirect counts for the redirect's end too, and `through` is then the redirect's number.
 */
function forEachReference(visit) {
  const ends = Int32Array.from(addresses, (address) => address.leadsTo ?? address.number);
  const lastHolder = new Int32Array(addresses.length).fill(-1);

  function visitOnce(holder, target, through) {
    if (target === holder || lastHolder[target] === holder) return;
    lastHolder[target] = holder;
    visit(holder, target, through);
  }

  for (const holder of addresses) {
    const lists = [numbersIn(holder.links), numbersIn(holder.loads)];
    for (const targets of lists) {
      for (const target of targets) visitOnce(holder.number, target, null);
    }
    for (const targets of lists) {
      for (const target of targets) {
        if (ends[target] !== target) visitOnce(holder.number, ends[target], target);
      }
    }
  }
}

let linkCounts = null; // counted on first use, since the overview does without

export function countLinksIn(address) {
  if (!linkCounts) {
    linkCounts = new Int32Array(addresses.length);
    forEachReference((holder, target) => linkCounts[target]++);
  }
  return linkCounts[address.number];
}

/** Each page or style sheet that refers to it, with the redirect through which it does, if any. */
export function linksIn(address) {
  const found = [];
  forEachReference((holder, target, through) => {
    if (target === address.number) found.push({ holder: addresses[holder], through: addresses[through] });
  });
  return found;
}
