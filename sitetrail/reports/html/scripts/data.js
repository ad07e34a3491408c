// The site's data, unpacked. `data.py` writes it, and the rows that it imports say what each field means.

async function unpack(id) {
  const text = atob(document.getElementById(id).textContent);
  const bytes = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate")));
}

export const data = await (await unpack("facts")).json();

// All lists of addresses stand one after another in one array. Each number is stored as its distance from the last.
const listedNumbers = new Int32Array(await (await unpack("lists")).arrayBuffer());
for (let index = 1; index < listedNumbers.length; index++) listedNumbers[index] += listedNumbers[index - 1];
const listStarts = [0];
for (const size of data.listSizes) listStarts.push(listStarts.at(-1) + size);

/** The numbers of the addresses in a list. `list` is the list's own number, or null for none. */
export function numbersIn(list) {
  return list == null ? [] : listedNumbers.subarray(listStarts[list], listStarts[list + 1]);
}

export function addressesIn(list) {
  return Array.from(numbersIn(list), (number) => addresses[number]);
}

/** Worst first. */
export const HEALTHS = ["error", "warning", "note", "fine", "not checked"];

export const addresses = data.addresses.map((values, number) => {
  const address = { number };
  data.addressFields.forEach((field, index) => (address[field] = values[index]));
  return address;
});
export const addressByUrl = new Map(addresses.map((address) => [address.url, address]));
export const pages = addresses.filter((address) => address.isPage);
export const files = addresses.filter((address) => address.fileKind);

for (const rule of data.rules) {
  for (const [index, finding] of rule.findings.entries()) {
    finding.rule = rule;
    finding.place = index + 1;
    finding.address = addresses[finding.address];
  }
}
export const findings = data.rules.flatMap((rule) => rule.findings);

export const redirects = data.redirects.map((redirect) => ({
  ...redirect,
  address: addresses[redirect.address],
  hops: redirect.hops.map((number) => addresses[number]),
}));
