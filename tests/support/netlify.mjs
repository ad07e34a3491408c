// usage: node netlify.mjs ENGINE_FOLDER SCRATCH_FILE
// Reads [[text of _redirects, [target, ...]], ...] and prints what Netlify's own engine answers to each target.
import { readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";

const [folder, file] = process.argv.slice(2);
const require = createRequire(resolve(folder, "package.json"));
const { parseAllRedirects } = await import(pathToFileURL(require.resolve("@netlify/redirect-parser")));

function answer(engine, target) {
  const [path, ...query] = target.split("?");
  const request = { scheme: "https", host: "example.com", path, query: query.join("?") };
  const rule = engine.match({ ...request, getHeader: () => "", getCookie: () => "" });
  return rule ? [rule.status, rule.to] : null;
}

const answers = [];
for (const [text, targets] of JSON.parse(readFileSync(0, "utf8"))) {
  writeFileSync(file, text);
  const { redirects } = await parseAllRedirects({ redirectsFiles: [file], minimal: false });
  const rules = redirects.map((rule) => ({ ...rule, origin: rule.from, params: rule.query, conditions: {} }));
  const engine = await require("netlify-redirector").parseJSON(JSON.stringify(rules), {});
  answers.push(targets.map((target) => answer(engine, target)));
}
console.log(JSON.stringify(answers));
