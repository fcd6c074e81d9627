// surefoot and the servers that it is compared with: how each starts, and the calls that each needs for a step.
import { chmodSync, readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { CHROMIUM, SANDBOX_FLAGS, WEBMCP_FLAG } from './chromium.mjs';
import { installed, ROOT } from './packages.mjs';

/**
 * @typedef {[tool: string, input: object]} Call
 * @typedef {object} Launch
 * @property {string} command
 * @property {string[]} args
 * @property {Record<string, string>} [env]
 * @property {(run: (...args: string[]) => string) => number} [daemonPid] For a server that leaves a daemon running.
 * @property {string[]} [stopArgs] The command that ends that daemon.
 * @typedef {object} Server
 * @property {string} title
 * @property {string} [npm] Its package.
 * @property {(folder: string, needsPageTools: boolean) => Launch} launch
 * @property {Record<string, (...args: any[]) => Call[]>} steps
 */

export const SUREFOOT = resolve(process.env.SUREFOOT_BIN ?? join(ROOT, 'target/release/surefoot'));

const playwrightSteps = (snapshotInput) => ({
  open: (url) => [['browser_navigate', { url }]],
  listControls: () => [['browser_snapshot', snapshotInput]],
  readPage: () => [['browser_snapshot', snapshotInput]],
  find: (text) => [['browser_find', { text }]],
  click: (target) => [['browser_click', { target }]],
  type: (target, text) => [['browser_type', { target, text }]],
  typeAndEnter: (target, text) => [['browser_type', { target, text, submit: true }]],
  choose: (target, value) => [['browser_select_option', { target, values: [value] }]],
  fill: (fields) => [
    [
      'browser_fill_form',
      { fields: fields.map(({ name, ref, value }) => ({ name, type: 'textbox', target: ref, value })) },
    ],
  ],
});

/** @type {Server} */
const surefoot = {
  title: 'surefoot',
  launch: (folder) => ({
    command: SUREFOOT,
    args: ['mcp', '--headless', '--executable-path', CHROMIUM, ...SANDBOX_FLAGS],
    env: { SUREFOOT_HOME: join(folder, 'surefoot') },
    daemonPid: (run) => JSON.parse(run('host', 'status', '--json')).pid,
    stopArgs: ['host', 'stop'],
  }),
  steps: {
    // The other servers' snapshots leave nothing out, so neither may this one.
    ...playwrightSteps({ maxBytes: 100_000 }),
    callPageTool: (name, input) => [['page_tool', { name, input }]],
  },
};

/** @returns {Server} */
const playwright = (title, ...flags) => ({
  title,
  npm: '@playwright/mcp',
  launch(folder, needsPageTools) {
    const args = [join(installed(this.npm), 'cli.js'), '--headless', '--isolated', '--executable-path', CHROMIUM];
    if (needsPageTools) {
      const config = join(folder, 'config.json');
      writeFileSync(config, JSON.stringify({ browser: { launchOptions: { args: [WEBMCP_FLAG] } } }));
      args.push('--config', config);
    }
    return { command: process.execPath, args: [...args, ...SANDBOX_FLAGS, ...flags] };
  },
  steps: { ...playwrightSteps({}), callPageTool: (name, input) => [[`webmcp_${name}`, input]] },
});

/** @type {Server} */
const devtools = {
  title: 'chrome-devtools-mcp',
  npm: 'chrome-devtools-mcp',
  launch(_folder, needsPageTools) {
    const folder = installed(this.npm);
    const { bin } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
    const args = [join(folder, bin[this.npm]), '--headless', '--isolated', '--executablePath', CHROMIUM];
    // One agent uses one tab, so it is spared a page id in every call.
    args.push('--no-page-id-routing', '--no-usage-statistics', '--no-performance-crux');
    args.push(...SANDBOX_FLAGS.map((flag) => `--chromeArg=${flag}`));
    if (needsPageTools) args.push('--categoryExperimentalWebmcp', `--chromeArg=${WEBMCP_FLAG}`);
    return { command: process.execPath, args, env: { CHROME_DEVTOOLS_MCP_NO_UPDATE_CHECKS: '1' } };
  },
  steps: {
    open: (url) => [['navigate_page', { url }]],
    listControls: () => [['take_snapshot', {}]],
    readPage: () => [['take_snapshot', {}]],
    click: (uid) => [['click', { uid, includeSnapshot: true }]],
    type: (uid, value) => [['fill', { uid, value, includeSnapshot: true }]],
    typeAndEnter: (uid, value) => [
      ['fill', { uid, value }],
      ['press_key', { key: 'Enter', includeSnapshot: true }],
    ],
    choose: (uid, value) => [['fill', { uid, value }]],
    fill: (fields) => [['fill_form', { elements: fields.map(({ ref, value }) => ({ uid: ref, value })) }]],
    callPageTool: (toolName, input) => [['execute_webmcp_tool', { toolName, input: JSON.stringify(input) }]],
  },
};

const fillByRef = (ref, text) => ['agent_browser_fill', { selector: `@${ref}`, text }];

/** @type {Server} */
const agentBrowser = {
  title: 'agent-browser',
  npm: 'agent-browser',
  launch(folder, needsPageTools) {
    // The binary itself, so that its Node wrapper is not charged to it. Its skipped install script sets this mode.
    const command = join(installed(this.npm), `bin/agent-browser-${process.platform}-${process.arch}`);
    chmodSync(command, 0o755);
    return {
      command,
      args: needsPageTools ? ['mcp', '--tools', 'core,webmcp'] : ['mcp'],
      env: {
        AGENT_BROWSER_EXECUTABLE_PATH: CHROMIUM,
        AGENT_BROWSER_ARGS: SANDBOX_FLAGS.join(),
        AGENT_BROWSER_SOCKET_DIR: folder,
        AGENT_BROWSER_NO_VERSION_CHECK: '1',
      },
      daemonPid: () => Number(readFileSync(join(folder, 'default.pid'), 'utf8')),
      stopArgs: ['close'],
    };
  },
  steps: {
    open: (url) => [['agent_browser_open', { url }]],
    listControls: () => [['agent_browser_snapshot', {}]],
    readPage: () => [['agent_browser_snapshot', { interactive: false, delta: true }]],
    click: (ref) => [['agent_browser_click', { selector: `@${ref}` }]],
    type: (ref, text) => [fillByRef(ref, text)],
    typeAndEnter: (ref, text) => [fillByRef(ref, text), ['agent_browser_press', { key: 'Enter' }]],
    choose: (ref, value) => [['agent_browser_select', { selector: `@${ref}`, values: [value] }]],
    fill: (fields) => fields.map(({ ref, value }) => fillByRef(ref, value)),
    callPageTool: (tool, params) => [['agent_browser_webmcp_invoke', { tool, params }]],
  },
};

export const SERVERS = {
  surefoot,
  playwright: playwright('Playwright MCP'),
  'playwright-no-wait': playwright('Playwright MCP, no wait', '--timeout-settle', '0'),
  devtools,
  'agent-browser': agentBrowser,
};
