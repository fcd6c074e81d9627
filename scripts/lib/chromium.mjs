// The one browser that every side of a comparison is given.
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';

const onPath = (name) => process.env.PATH.split(delimiter).map((folder) => join(folder, name));

export const CHROMIUM =
  process.env.CHROMIUM ?? ['chromium', 'chromium-browser', 'google-chrome'].flatMap(onPath).find(existsSync);

if (!CHROMIUM || !existsSync(CHROMIUM)) {
  console.error(`There is no Chromium ${CHROMIUM ? `at ${CHROMIUM}` : 'on PATH'}. Give its path in CHROMIUM.`);
  process.exit(2);
}

/** Chromium does not start as root with its sandbox. */
export const SANDBOX_FLAGS = process.getuid?.() === 0 || process.env.SUREFOOT_NO_SANDBOX ? ['--no-sandbox'] : [];
export const WEBMCP_FLAG = '--enable-features=WebMCP';
