// A prober for tests: `node js_prober.mjs LADDERS.json bundle PATHS` runs each exported function.
import { readFileSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";

const [laddersFile, , ...paths] = process.argv.slice(2);
const ladders = JSON.parse(readFileSync(laddersFile, "utf8"));
const filesIn = (path) =>
  statSync(path).isDirectory() ? readdirSync(path).flatMap((name) => filesIn(join(path, name))) : [path];

function answer(fn, input) {
  try {
    return `V:${JSON.stringify(fn(...JSON.parse(input)) ?? null)}`;
  } catch {
    return "E:*";
  }
}

const records = [];
const census = { skipped_refs: {}, unloadable_paths: {} };
for (const file of paths.flatMap(filesIn).filter((name) => name.endsWith(".mjs"))) {
  const exported = await import(pathToFileURL(file)).catch((error) => {
    census.unloadable_paths[file] = error.name;
    return {};
  });
  for (const [name, fn] of Object.entries(exported)) {
    const ref = `${file}::${name}`;
    const ladder = ladders[fn.length];
    if (ladder) {
      const vector = ladder.inputs.map((input) => answer(fn, input));
      records.push({ assay_probe: 1, ref, arity: fn.length, ladder: ladder.key, vector });
    } else {
      census.skipped_refs[ref] = "no ladder for its arity";
    }
  }
}
console.log(JSON.stringify({ assay_bundle: 1, assay_probe: 1, language: "javascript", records, census }));
