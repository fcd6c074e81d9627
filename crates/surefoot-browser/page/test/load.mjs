// Node cannot import TypeScript, so a module under test is bundled first.
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

/** `name` is a module's path under src/, without its extension. */
export async function load(name) {
  const entry = fileURLToPath(new URL(`../src/${name}.ts`, import.meta.url));
  const { outputFiles } = await build({ entryPoints: [entry], bundle: true, format: 'esm', write: false });
  return import(`data:text/javascript;base64,${Buffer.from(outputFiles[0].contents).toString('base64')}`);
}
