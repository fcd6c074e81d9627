// Bundles the page scripts into dist/, which is committed so that building surefoot needs no Node.
import { readFileSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

const here = fileURLToPath(new URL('.', import.meta.url));
const common = { absWorkingDir: here, bundle: true, format: 'iife', target: 'chrome120', logLevel: 'warning' };

// See unmask.ts.
const masked = JSON.parse(readFileSync(`${here}src/world/masked.json`, 'utf8'));
const member = new RegExp(String.raw`(?<!\.)\.(?=(?:${masked.join('|')})\b)`, 'g');
for (const name of ['world', 'extras', 'inspect']) {
  const built = await build({ ...common, entryPoints: [`src/${name}/main.ts`], minify: true, write: false });
  writeFileSync(`${here}dist/${name}.js`, built.outputFiles[0].text.replace(member, '.$$'));
}
await build({ ...common, entryPoints: ['src/webmcp/main.ts'], outfile: 'dist/webmcp.js', minify: true });
await build({ ...common, entryPoints: ['src/survey/main.ts'], outfile: 'dist/survey.js', minify: true });
await build({ ...common, entryPoints: ['src/sockets/main.ts'], outfile: 'dist/sockets.js', minify: true });
await build({ ...common, entryPoints: ['src/probe/main.ts'], outfile: 'dist/probe.js', minify: true });
await build({
  ...common,
  entryPoints: ['src/components/main.ts'],
  outfile: 'dist/components.js',
  globalName: 'components',
  minify: true,
});

const licence = readFileSync(new URL('../LICENSE.md', import.meta.resolve('dom-accessibility-api')), 'utf8');
writeFileSync(`${here}dist/NOTICE`, `world.js includes dom-accessibility-api, under this licence:\n\n${licence}`);

// axe-core goes in unchanged, with its own notice at its top.
const ofAxe = (name) => readFileSync(new URL(name, import.meta.resolve('axe-core')), 'utf8');
writeFileSync(`${here}dist/axe.js`, ofAxe('axe.min.js'));
const { version } = JSON.parse(ofAxe('package.json'));
const notice = `axe.js is axe-core ${version}, unchanged. Its source is at https://github.com/dequelabs/axe-core. It is under this licence:`;
writeFileSync(`${here}dist/NOTICE-axe-core`, [notice, ofAxe('LICENSE'), ofAxe('LICENSE-3RD-PARTY.txt')].join('\n\n'));
