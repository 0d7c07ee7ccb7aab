// Builds dist/extension.js, and puts the server with its dependencies in server/libs.
import { spawnSync } from "node:child_process";
import { cpSync, rmSync } from "node:fs";
import { buildSync } from "esbuild";

const libs = "server/libs";
const python = [process.env.PYTHON, "python3", "python"].find(
  (name) => name && spawnSync(name, ["-m", "pip", "--version"]).status === 0,
);
if (!python) {
  console.error("Packaging needs a Python with pip. Put one on PATH, or set PYTHON.");
  process.exit(1);
}

rmSync(libs, { recursive: true, force: true });
const install = "-m pip install --quiet --no-deps --no-compile -r server/requirements.txt";
const anywhere = "--only-binary :all: --platform any --python-version 3.9";
const pip = spawnSync(python, `${install} ${anywhere} --target ${libs}`.split(" "), {
  stdio: "inherit",
});
if (pip.status !== 0) process.exit(1);
cpSync("../server/ladderpin_lsp", `${libs}/ladderpin_lsp`, {
  recursive: true,
  filter: (path) => !path.includes("__pycache__"),
});
cpSync("../LICENSE", "LICENSE");

buildSync({
  entryPoints: ["src/extension.ts"],
  outfile: "dist/extension.js",
  bundle: true,
  minify: true,
  platform: "node",
  target: "node20",
  external: ["vscode"],
});
