// The site's data, unpacked, and the questions that the views ask of it.

async function unpack(id) {
  const text = atob(document.getElementById(id).textContent);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate")));
}

const [data, numbers] = await Promise.all([
  unpack("facts").then((body) => body.json()),
  unpack("lists").then(async (body) => new Int32Array(await body.arrayBuffer())),
]);
for (let at = 1; at < numbers.length; at++) numbers[at] += numbers[at - 1];
const starts = [0];
data.sizes.forEach((size, at) => starts.push(starts[at] + size));

const HEALTH = ["error", "warning", "note", "fine", "unread"];
const [FINE, UNREAD] = [3, 4];

const addresses = [...data.addresses, ...data.others.map((url) => [url])].map((row, number) => {
  const [url, status, indexable, whyNot, title, description, h1, canonical, ...more] = row;
  const [depth, inlinks, outlinks, words, inSitemap, milliseconds, bytes] = more;
  const health = milliseconds == null ? UNREAD : FINE;
  return {
    number, url, status, indexable, whyNot, title, description, h1, canonical,
    depth, inlinks, outlinks, words, inSitemap, milliseconds, bytes, health, isPage: false,
  };
});
const pages = data.pages.map((number) => addresses[number]);
for (const page of pages) page.isPage = true;

const list = (place) => (place == null ? [] : numbers.subarray(starts[place], starts[place + 1]));
const addressesIn = (place) => Array.from(list(place), (number) => addresses[number]);

const findings = data.rules.flatMap((rule) => {
  const health = HEALTH.indexOf(rule.severity);
  rule.findings = rule.findings.map(([number, detail, place]) => {
    for (const touched of [[number], list(place)]) {
      for (const at of touched) addresses[at].health = Math.min(addresses[at].health, health);
    }
    return { rule, address: addresses[number], detail, place };
  });
  return rule.findings;
});

const redirects = data.redirects.map(([number, hops, status]) => ({
  address: addresses[number],
  hops: hops.map((hop) => addresses[hop]),
  status,
}));

const linksOut = (address) => (address.number < data.addresses.length ? addressesIn(address.number) : []);

/** Each page that refers to it, with the redirect through which it does, if any. */
function linksIn(address) {
  const through = new Map([[address.number, null]]);
  for (const redirect of redirects) {
    if (redirect.hops.at(-1) === address) through.set(redirect.address.number, redirect.address);
  }
  const isWanted = new Uint8Array(addresses.length);
  for (const number of through.keys()) isWanted[number] = 1;
  const found = new Map();
  for (let page = 0; page < data.addresses.length; page++) {
    for (let at = starts[page]; at < starts[page + 1]; at++) {
      if (isWanted[numbers[at]] && page !== address.number && found.get(addresses[page]) !== null) {
        found.set(addresses[page], through.get(numbers[at]));
      }
    }
  }
  for (const finding of findings.filter((finding) => finding.address === address)) {
    for (const holder of addressesIn(finding.place)) found.set(holder, null);
  }
  return Array.from(found, ([page, redirect]) => ({ page, redirect }));
}

/** With the letters of other alphabets in place of their escapes, and without the site's own host. */
function shortUrl(url) {
  if (url.startsWith(data.origin + "/")) url = url.slice(data.origin.length);
  return !url.includes("%") ? url : url.replace(/(?:%[89a-f][0-9a-f])+/gi, (escapes) => {
    try {
      const letters = decodeURIComponent(escapes);
      return /[\p{C}\p{Z}]/u.test(letters) ? escapes : letters;
    } catch {
      return escapes;
    }
  });
}
