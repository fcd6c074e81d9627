// Tryton 6.0: a party with an address. It signs in over two dialogs, and makes every call by JSON-RPC.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { freePort, run, start, untilServed } from './servers.mjs';

const PARTIES =
  "SELECT party.name || '|' || city FROM party_party AS party JOIN party_address ON party_address.party = party.id";

export async function serve(folder, password) {
  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  const [root, config, database, passwordFile] = ['www', 'trytond.conf', 'office.sqlite', 'password'].map((name) =>
    join(folder, name),
  );
  run('sh', ['-c', 'cp -rL /usr/share/tryton-sao/www "$0" || true', root]);
  writeFileSync(
    config,
    `[web]\nlisten = 127.0.0.1:${port}\nroot = ${root}\n[database]\nuri = sqlite://\npath = ${folder}\n`,
  );
  writeFileSync(database, '');
  writeFileSync(passwordFile, password);
  const flags = ['-c', config, '-d', 'office'];
  run(
    '/usr/bin/trytond-admin',
    [...flags, '--email', 'admin@example.test', '-u', 'party', '--activate-dependencies', '--all'],
    {
      env: { ...process.env, TRYTONPASSFILE: passwordFile },
    },
  );
  start('/usr/bin/trytond', flags);
  await untilServed(`${url}/`);
  return { url, stored: () => run('sqlite3', [database, PARTIES]).split('\n') };
}

export const job = (url) => ({
  goal: 'Add the party Acme Works',
  success: "shows('Record saved')",
  calls: [
    { navigate: `${url}/` },
    { type: ['field "User name"', 'admin'] },
    { click: 'button "Login"' },
    { type: ['field "Password for admin"', 'PASSWORD'] },
    { click: 'button "OK"' },
    { click: 'text=Party' },
    { click: 'text=Parties' },
    { click: 'button "New"' },
    { type: ['textbox "Name:"', 'Acme Works'] },
    { type: ['combobox "City:"', 'Basel'] },
    { select_option: ['combobox "Language:"', 'German'] },
    { click: 'button "Save"' },
  ],
});

/** A bad row names a language that Tryton lacks. */
export const row = (name, fault) => ({ name: `${name} Ltd`, city: 'Bern', language: fault ? 'Elvish' : 'French' });

export const recordOf = ({ name, city }) => `${name}|${city}`;
