// Bundles the sources into the Python package. Run it with `npm install && npm run build`.

import { createHash } from "node:crypto";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { build, transform } from "esbuild";

const BUNDLES = {
  "chat/chat.js": "server/static/recado-chat.js",
  "console/console.js": "server/static/recado-console.js",
  "demo/demo.js": "demo/static/demo.js",
};
const read = (path) => readFileSync(path, "utf8").replaceAll("\r\n", "\n");

// tests/browser/test_assets.py computes the same digest, and so notices a build that is due.
const sources = ["chat", "console", "demo", "shared"]
  .flatMap((folder) => readdirSync(folder).map((name) => `${folder}/${name}`))
  .filter((path) => /\.(js|css)$/.test(path))
  .concat("build.js", "package.json")
  .sort()
  .concat("../src/recado/lang/en/console.json");
const digest = createHash("sha256").update(sources.map(read).join("")).digest("hex");

// Sheets that a script constructs need no exception in a page's Content-Security-Policy.
const sheets = {
  name: "sheets",
  setup: (bundler) =>
    bundler.onLoad({ filter: /\.css$/ }, async ({ path }) => {
      const { code } = await transform(read(path), { loader: "css", minify: true });
      const sheet = `unsafeCSS(${JSON.stringify(code)})`;
      return { contents: `import { unsafeCSS } from "lit"; export default ${sheet};` };
    }),
};

const packages = new Set();
for (const [entry, target] of Object.entries(BUNDLES)) {
  const { metafile } = await build({
    entryPoints: [entry],
    outfile: `../src/recado/${target}`,
    banner: { js: `/* Built from web/ ${digest}. Licences: recado/server/static/LICENSES.txt */` },
    bundle: true,
    minify: true,
    metafile: true,
    target: "es2022",
    legalComments: "eof",
    plugins: [sheets],
  });
  for (const path of Object.keys(metafile.inputs)) {
    const [folder] = path.match(/^.*node_modules\/(@[^/]+\/)?[^/]+/) ?? [];
    if (folder) packages.add(folder);
  }
}

const users = new Map();
for (const folder of [...packages].sort()) {
  const { name, version } = JSON.parse(read(`${folder}/package.json`));
  const file = readdirSync(folder).find((each) => /^license(\.\w+)?$/i.test(each));
  const licence = read(`${folder}/${file}`).trim();
  users.set(licence, [...(users.get(licence) ?? []), `${name} ${version}`]);
}
writeFileSync(
  "../src/recado/server/static/LICENSES.txt",
  [...users]
    .map(([text, names]) => `${names.join("\n")}\n\n${text}\n`)
    .join(`\n${"=".repeat(80)}\n`),
);
