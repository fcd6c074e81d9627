// npm packages that only comparisons need. Each is installed under target when first used, so `npm ci` stays small.
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';

export const VERSIONS = {
  '@playwright/mcp': '0.0.86',
  '@playwright/test': '1.66.1',
  'agent-browser': '0.41.2',
  'chrome-devtools-mcp': '1.13.0',
  'gpt-tokenizer': '3.4.0',
  ws: '8.18.3',
};

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));

/** The package's folder. @param {keyof VERSIONS} name */
export function installed(name) {
  const pinned = `${name}@${VERSIONS[name]}`;
  const prefix = resolve(ROOT, process.env.CARGO_TARGET_DIR ?? 'target', 'npm', pinned);
  const stamp = join(prefix, 'installed');
  if (!existsSync(stamp)) {
    console.error(`Installing ${pinned} in ${prefix}`);
    mkdirSync(prefix, { recursive: true });
    const args = ['install', '--loglevel=error', '--ignore-scripts', '--no-audit', '--no-fund', '--prefix', prefix];
    try {
      execFileSync('npm', [...args, pinned], { stdio: ['ignore', 'ignore', 'inherit'], timeout: 300_000 });
    } catch (cause) {
      throw new Error(`npm could not install ${pinned}. Check that it can reach its registry, and try again.`, {
        cause,
      });
    }
    writeFileSync(stamp, '');
  }
  return join(prefix, 'node_modules', name);
}
