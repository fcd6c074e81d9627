// Bundles the extension into dist/, which is committed so that building surefoot needs no Node. It is not minified, so
// that a person can read what they load.
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

await build({
  absWorkingDir: fileURLToPath(new URL('.', import.meta.url)),
  entryPoints: ['src/worker.ts', 'src/menu.ts'],
  outdir: 'dist',
  bundle: true,
  format: 'iife',
  target: 'chrome125',
  logLevel: 'warning',
});
