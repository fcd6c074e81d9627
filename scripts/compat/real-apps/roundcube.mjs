// Roundcube 1.6: a mail merge. What arrives at the mail server is the record.
import { once } from 'node:events';
import { chmodSync, copyFileSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { freePort, run, servePhp, start } from './servers.mjs';

/** Takes any mail, and keeps its recipient and subject. */
async function serveSmtp(mails) {
  const server = createServer(async (socket) => {
    let recipient;
    let isInBody = false;
    socket.on('error', () => {}).write('220 ready\r\n');
    for await (const line of createInterface(socket)) {
      if (isInBody && line.startsWith('Subject: ')) mails.push(`${recipient}|${line.slice('Subject: '.length)}`);
      if (isInBody && line !== '.') continue;
      recipient = /^RCPT TO:<(.*)>/.exec(line)?.[1] ?? recipient;
      isInBody = line === 'DATA';
      socket.write(isInBody ? '354 go on\r\n' : line === 'QUIT' ? '221 bye\r\n' : '250 ok\r\n');
    }
  });
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  return server.address().port;
}

async function serveImap(folder, password) {
  const port = await freePort();
  const [config, mail] = ['dovecot.conf', 'mail'].map((name) => join(folder, name));
  mkdirSync(mail);
  chmodSync(mail, 0o777);
  const settings = [
    `base_dir = ${folder}/run`,
    `state_dir = ${folder}/state`,
    `log_path = ${folder}/dovecot.log`,
    'protocols = imap',
    'listen = 127.0.0.1',
    'ssl = no',
    'disable_plaintext_auth = no',
    `mail_location = maildir:${mail}/%u`,
    `passdb {\ndriver = static\nargs = password=${password}\n}`,
    `userdb {\ndriver = static\nargs = uid=nobody gid=nogroup home=${mail}/%u\n}`,
    `service imap-login {\ninet_listener imap {\nport = ${port}\n}\ninet_listener imaps {\nport = 0\n}\n}`,
  ];
  writeFileSync(config, `${settings.join('\n')}\n`);
  start('dovecot', ['-F', '-c', config]);
  return port;
}

export async function serve(folder, password) {
  const mails = [];
  const settings = {
    db_dsnw: `sqlite:///${folder}/roundcube.db?mode=0646`,
    imap_host: `127.0.0.1:${await serveImap(folder, password)}`,
    smtp_host: `127.0.0.1:${await serveSmtp(mails)}`,
    smtp_user: '',
    mail_domain: 'example.test',
    des_key: password.padEnd(24, '-'),
    plugins: [],
    create_default_folders: true,
    enable_spellcheck: false,
    temp_dir: folder,
    log_dir: folder,
  };
  for (const name of ['defaults.inc.php', 'mimetypes.php'])
    copyFileSync(join('/etc/roundcube', name), join(folder, name));
  writeFileSync(join(folder, 'config.inc.php'), `<?php $config = json_decode('${JSON.stringify(settings)}', true);`);
  run('sqlite3', [join(folder, 'roundcube.db')], {
    input: readFileSync('/usr/share/roundcube/SQL/sqlite.initial.sql'),
  });
  const port = await freePort();
  await servePhp(port, '/var/lib/roundcube/public_html', { ROUNDCUBE_CONFIG_DIR: folder });
  return { url: `http://127.0.0.1:${port}`, stored: () => mails };
}

export const job = (url) => ({
  goal: 'Send a reminder to al@example.test',
  success: "get('/?_task=mail&_action=list&_mbox=Sent&_remote=1').contains('Payment overdue')",
  calls: [
    { navigate: `${url}/` },
    { type: ['field "Username"', 'clerk'] },
    { type: ['field "Password"', 'PASSWORD'] },
    { click: 'button "Login"' },
    { click: 'text=Compose' },
    {
      fill_form: [
        { target: 'field "To"', value: 'al@example.test' },
        { target: 'field "Subject"', value: 'Payment overdue' },
      ],
    },
    { type: ['textarea[name=_message]', 'Please pay invoice 7.'] },
    { click: 'text=Return receipt' },
    { select_option: ['field "Priority"', 'High'] },
    { click: 'button "Send"' },
  ],
});

/** Every mail has one subject, so `success` holds before each. A bad row has no valid address. */
export function row(name, fault) {
  const to = `${name.replace(' ', '.').toLowerCase()}${['@example.test', '-at-example.test', '@'][fault]}`;
  return { to, subject: 'Payment overdue', message: `Dear ${name}, please pay.`, priority: 'Normal' };
}

export const recordOf = ({ to, subject }) => `${to}|${subject}`;
