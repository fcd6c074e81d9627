#!/usr/bin/env node
// Starts the binary that this package carries for this machine, and ends as it does.
import { spawn } from 'node:child_process';
import { existsSync, readdirSync } from 'node:fs';
import { constants } from 'node:os';
import { fileURLToPath } from 'node:url';

const machine = `${process.platform}-${process.arch}`;
const binaries = new URL('bin/', import.meta.url);
const program = fileURLToPath(new URL(`${machine}/surefoot${process.platform === 'win32' ? '.exe' : ''}`, binaries));

/**
 * @param {string} cause
 * @returns {never}
 */
function giveUp(cause) {
  console.error(`surefoot: ${cause}. Build it for this machine with cargo install; the README says how.`);
  process.exit(1);
}

if (!existsSync(program)) giveUp(`this package has no binary for ${machine}, only ${readdirSync(binaries).join(', ')}`);

const child = spawn(program, process.argv.slice(2), { stdio: 'inherit' });
child.on('error', (error) => giveUp(`cannot start ${program} (${error.message})`));
child.on('exit', (code, signal) => process.exit(signal ? 128 + constants.signals[signal] : code));
// A terminal sends Ctrl-C to both processes, and a second one means "stop at once".
process.on('SIGINT', () => process.stdin.isTTY || child.kill('SIGINT'));
process.on('SIGTERM', () => child.kill('SIGTERM'));
process.on('SIGHUP', () => child.kill('SIGHUP'));
