// WordPress 6.1: a post in the block editor, with a category.
import { mkdirSync, writeFileSync } from 'node:fs';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import { until } from '../../lib/fleet.mjs';
import { freePort, run, servePhp, start } from './servers.mjs';

const OFFLINE_PLUGIN = `<?php
add_filter('pre_http_request', fn() => new WP_Error('offline', 'This site has no network.'));
add_filter('pre_option_show_avatars', fn() => '0');
add_filter('pre_wp_mail', '__return_true');`;

const POSTS = `SELECT concat(post_title, '|', name) FROM wp_posts
  JOIN wp_term_relationships ON object_id = ID JOIN wp_term_taxonomy USING (term_taxonomy_id) JOIN wp_terms USING (term_id)
  WHERE post_status = 'publish' AND taxonomy = 'category'`;

async function startDatabase(folder) {
  const socket = join(folder, 'db.sock');
  const flags = ['--no-defaults', `--datadir=${join(folder, 'db')}`, `--user=${userInfo().username}`];
  run('mariadb-install-db', [...flags, '--skip-test-db']);
  start('mariadbd', [...flags, '--skip-networking', '--skip-grant-tables', `--socket=${socket}`]);
  const query = (sql) => run('mariadb', ['-S', socket, '-N', '-e', sql]);
  await until('MariaDB', () =>
    Promise.resolve('CREATE DATABASE wp')
      .then(query)
      .then(
        () => true,
        () => false,
      ),
  );
  return { socket, query };
}

export async function serve(folder, password) {
  const { socket, query } = await startDatabase(folder);
  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  const root = join(folder, 'site');
  // Debian's tree has links that lead nowhere, which cp reports and passes over.
  run('sh', ['-c', 'cp -rL /usr/share/wordpress "$0" || true', root]);
  mkdirSync(join(root, 'wp-content/mu-plugins'), { recursive: true });
  writeFileSync(join(root, 'wp-content/mu-plugins/offline.php'), OFFLINE_PLUGIN);
  const settings = {
    DB_NAME: 'wp',
    DB_USER: 'wp',
    DB_PASSWORD: '',
    DB_HOST: `localhost:${socket}`,
    WP_HOME: url,
    WP_SITEURL: url,
    DISABLE_WP_CRON: true,
  };
  const defines = Object.entries(settings).map(([name, value]) => `define('${name}', ${JSON.stringify(value)});`);
  writeFileSync(
    join(root, 'wp-config.php'),
    `<?php ${defines.join(' ')} $table_prefix = 'wp_'; require_once ABSPATH . 'wp-settings.php';`,
  );
  const install = `<?php define('WP_INSTALLING', true); $_SERVER['HTTP_HOST'] = '127.0.0.1';
    require 'wp-load.php'; require 'wp-admin/includes/upgrade.php';
    wp_install('Office', 'admin', 'admin@example.test', false, '', '${password}');
    wp_insert_term('News', 'category'); wp_insert_term('Events', 'category');`;
  run('php', [], { cwd: root, input: install });
  await servePhp(port, root);
  return { url, stored: () => query(`USE wp; ${POSTS}`).split('\n') };
}

export const job = (url) => ({
  goal: 'Publish the post Spring fair',
  success: "get('/?s=Spring+fair').contains('>Spring fair</a>')",
  calls: [
    { navigate: `${url}/wp-admin/post-new.php` },
    { type: ['field "Username or Email Address"', 'admin'] },
    { type: ['field "Password"', 'PASSWORD'] },
    { click: 'button "Log In"' },
    { click: 'button "Close dialog"' },
    { type: ['textbox "Add title"', 'Spring fair'] },
    { click: 'button "Add default block"' },
    { type: ['p[contenteditable]', 'Stalls open at ten.'] },
    { click: 'region "Editor settings" >> button "Post"' },
    { click: 'button "Categories"' },
    { click: 'checkbox "News"' },
    { click: 'button "Publish"' },
    { click: 'region "Editor publish" >> button "Publish"' },
  ],
});

/** A bad row names a category that the site lacks. */
export const row = (name, fault) => ({
  title: `${name} post`,
  text: `About ${name}.`,
  category: fault ? 'Gossip' : 'Events',
});

export const recordOf = ({ title, category }) => `${title}|${category}`;
