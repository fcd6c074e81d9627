// Bundles the console into dist/, which is committed so that building surefoot needs no Node.
import { readFileSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

const here = fileURLToPath(new URL('.', import.meta.url));
await build({
  absWorkingDir: here,
  entryPoints: [
    { in: 'src/main.tsx', out: 'console' },
    { in: 'src/styles/main.css', out: 'console' },
  ],
  outdir: 'dist',
  loader: { '.svg': 'dataurl' },
  bundle: true,
  format: 'iife',
  target: 'es2022',
  minify: true,
  logLevel: 'warning',
});

const licence = readFileSync(new URL('LICENSE', import.meta.resolve('preact/package.json')), 'utf8');
writeFileSync(`${here}dist/NOTICE-preact`, `console.js includes Preact, under this licence:\n\n${licence}`);
