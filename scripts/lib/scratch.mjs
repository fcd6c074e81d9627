// A folder for one server and its browser. Both are ended, and it is removed, even when the script is interrupted.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

const open = new Set();

export class Scratch {
  folder = mkdtempSync(join(tmpdir(), 'bench-'));
  /** None of the developer's settings reach a server, and whatever it leaves behind is left here. */
  env = { PATH: process.env.PATH, HOME: this.folder, TMPDIR: this.folder };
  #endings = [];
  #closing;

  constructor() {
    open.add(this);
  }

  /** Endings run last first. */
  onClose(ending) {
    this.#endings.unshift(ending);
  }

  close() {
    this.#closing ??= this.#end();
    return this.#closing;
  }

  async #end() {
    for (const ending of this.#endings) await Promise.allSettled([Promise.resolve().then(ending)]);
    rmSync(this.folder, { recursive: true, force: true, maxRetries: 10 });
    open.delete(this);
  }
}

for (const signal of ['SIGINT', 'SIGTERM']) {
  process.once(signal, async () => {
    while (open.size) await Promise.allSettled([...open].map((scratch) => scratch.close()));
    process.exit(130);
  });
}
