// Bundles the page scripts into dist/, which is committed so that building surefoot needs no Node.
import { readFileSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

const here = fileURLToPath(new URL('.', import.meta.url));
const common = { absWorkingDir: here, bundle: true, format: 'iife', target: 'chrome120', logLevel: 'warning' };

// See unmask.ts.
const masked = JSON.parse(readFileSync(`${here}src/world/masked.json`, 'utf8'));
const member = new RegExp(String.raw`(?<!\.)\.(?=(?:${masked.join('|')})\b)`, 'g');
for (const name of ['world', 'extras']) {
  const built = await build({ ...common, entryPoints: [`src/${name}/main.ts`], minify: true, write: false });
  writeFileSync(`${here}dist/${name}.js`, built.outputFiles[0].text.replace(member, '.$$'));
}
await build({ ...common, entryPoints: ['src/webmcp/main.ts'], outfile: 'dist/webmcp.js', minify: true });
await build({ ...common, entryPoints: ['src/survey/main.ts'], outfile: 'dist/survey.js', minify: true });
await build({ ...common, entryPoints: ['src/sockets/main.ts'], outfile: 'dist/sockets.js', minify: true });
await build({ ...common, entryPoints: ['src/probe/main.ts'], outfile: 'dist/probe.js', minify: true });

const licence = readFileSync(new URL('../LICENSE.md', import.meta.resolve('dom-accessibility-api')), 'utf8');
writeFileSync(`${here}dist/NOTICE`, `world.js includes dom-accessibility-api, under this licence:\n\n${licence}`);
