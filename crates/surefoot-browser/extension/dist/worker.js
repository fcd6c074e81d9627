"use strict";
(() => {
  // src/protocol.ts
  var Refusal = class extends Error {
    constructor(rest) {
      super(`surefoot's extension ${rest}`);
    }
  };
  var socket;
  function sendThrough(open2) {
    socket = open2;
  }
  function emit(method, params, sessionId) {
    if (socket?.readyState === WebSocket.OPEN) socket.send(JSON.stringify({ method, params, sessionId }));
  }
  function messageOf(error) {
    const text = error instanceof Error ? error.message : String(error);
    return text.startsWith('{"') ? JSON.parse(text).message : text;
  }

  // src/downloads.ts
  var EARLY_MS = 5e3;
  var wanted = /* @__PURE__ */ new Map();
  var reported = /* @__PURE__ */ new Set();
  function noteDownload(params) {
    wanted.set(String(params.guid), { url: String(params.url), since: Date.now() - EARLY_MS });
    emit("Browser.downloadWillBegin", params);
    reportEnded();
  }
  async function reportEnded() {
    for (const [guid, { url, since }] of wanted) {
      const items = await chrome.downloads.search({
        startedAfter: new Date(since).toISOString(),
        orderBy: ["startTime"]
      });
      const item = items.find(
        (each) => !reported.has(each.id) && [each.url, each.finalUrl].some((own) => own === url || own.startsWith("data:") && url.startsWith(own))
      );
      if (!item || item.state === "in_progress" || !wanted.delete(guid)) continue;
      reported.add(item.id);
      emit("Browser.downloadProgress", {
        guid,
        state: item.state === "complete" ? "completed" : "canceled",
        filePath: item.filename
      });
    }
  }
  function forgetDownloads() {
    wanted.clear();
  }

  // src/stored.ts
  var pairing = { id: crypto.randomUUID() };
  var access = { tabs: {}, paused: {} };
  async function load() {
    Object.assign(pairing, (await chrome.storage.local.get("pairing")).pairing);
    Object.assign(access, (await chrome.storage.session.get("access")).access);
  }
  var saveAccess = () => chrome.storage.session.set({ access });
  async function save() {
    await Promise.all([chrome.storage.local.set({ pairing }), saveAccess()]);
  }

  // src/paused.ts
  function notePaused(debuggee, { requestId, request }) {
    if (/^(GET|HEAD|OPTIONS)$/.test(request.method)) return;
    access.paused[String(requestId)] = debuggee;
    saveAccess();
  }
  function noteAnswered({ requestId }) {
    delete access.paused[String(requestId)];
  }
  async function failPaused(tab) {
    const fail = ([requestId, debuggee]) => {
      noteAnswered({ requestId });
      return chrome.debugger.sendCommand(debuggee, "Fetch.failRequest", { requestId, errorReason: "Aborted" });
    };
    const own = Object.entries(access.paused).filter(([, debuggee]) => debuggee.tabId === tab);
    await Promise.allSettled(own.map(fail));
  }

  // src/sessions.ts
  var OTHER_EXTENSION = /URL of different extension/;
  var DETACHED = /^(Detached while|Debugger is not attached)/;
  var CLOSING_MS = 100;
  var NEVER = new Promise(() => {
  });
  var entered = /* @__PURE__ */ new Map();
  var debuggees = /* @__PURE__ */ new Map();
  var enteredTabs = () => [...entered.keys()];
  var sessionOf = (tab) => entered.get(tab)?.session;
  var tabOf = (session) => debuggees.get(session)?.tabId;
  var lastInputIn = (tab) => entered.get(tab)?.lastInput ?? 0;
  async function enter(tabId) {
    await chrome.debugger.attach({ tabId }, "1.3").catch((error) => {
      const message = messageOf(error);
      throw new Refusal(
        OTHER_EXTENSION.test(message) ? "cannot enter a tab that has another extension's frame, such as a password manager's. Ask the user to close that frame, or open the page again." : `was refused that tab by the browser: ${message}`
      );
    });
    const session = crypto.randomUUID();
    entered.set(tabId, { session, lastInput: 0 });
    debuggees.set(session, { tabId });
    return session;
  }
  function forget(tab) {
    const session = sessionOf(tab);
    entered.delete(tab);
    for (const [id, debuggee] of debuggees) if (debuggee.tabId === tab) debuggees.delete(id);
    return session;
  }
  async function leave(tabId, reason) {
    const session = forget(tabId);
    if (session) emit("Target.detachedFromTarget", { sessionId: session, reason });
    await failPaused(tabId);
    await chrome.debugger.detach({ tabId }).catch(() => {
    });
  }
  async function noteDropped(tab, isCancelled) {
    const session = forget(tab);
    failPaused(tab);
    if (session)
      emit("Target.detachedFromTarget", {
        sessionId: session,
        reason: isCancelled ? "cancelled" : await whyDropped(tab)
      });
  }
  async function whyDropped(tab) {
    await new Promise((resolve) => setTimeout(resolve, CLOSING_MS));
    const { url, pendingUrl } = await chrome.tabs.get(tab).catch(() => ({}));
    if (url === void 0) return void 0;
    return /^(https?|about):/.test(pendingUrl ?? url) ? "other_extension" : "forbidden_page";
  }
  async function forward(session, method, params) {
    const debuggee = debuggees.get(session);
    if (!debuggee) throw new Error("Session with given id not found.");
    const tab = entered.get(debuggee.tabId);
    if (tab && method.startsWith("Input.")) tab.lastInput = Date.now();
    if (method.startsWith("Fetch.")) noteAnswered(params);
    return chrome.debugger.sendCommand(debuggee, method, params).catch((error) => {
      const message = messageOf(error);
      if (OTHER_EXTENSION.test(message)) return leave(debuggee.tabId, "other_extension").then(() => NEVER);
      if (DETACHED.test(message)) return NEVER;
      if (method === "DOM.setFileInputFiles" && message === "Not allowed")
        throw new Refusal(
          'may not read files. Ask the user to turn on "Allow access to file URLs" in its details at chrome://extensions.'
        );
      throw /^Not allowed|wasn't found$/.test(message) ? new Refusal(`may not use ${method} in this browser.`) : error;
    });
  }
  function relayEvent({ tabId, sessionId }, method, given) {
    const params = given ?? {};
    const session = tabId === void 0 ? void 0 : sessionOf(tabId);
    if (tabId === void 0 || !session) return;
    const child = String(params.sessionId);
    if (method === "Target.attachedToTarget") debuggees.set(child, { tabId, sessionId: child });
    if (method === "Target.detachedFromTarget") debuggees.delete(child);
    if (method === "Fetch.requestPaused") notePaused({ tabId, sessionId }, params);
    if (method === "Page.downloadWillBegin") noteDownload(params);
    else emit(method, params, sessionId ?? session);
  }

  // src/tabs.ts
  var POPUP_MS = 1e4;
  var GROUP = "surefoot";
  var BLANK_WAIT_MS = 3e3;
  var RECHECK_MS = 10;
  var announced = /* @__PURE__ */ new Map();
  var earlierActive = /* @__PURE__ */ new Map();
  var visibleTabs = () => Object.keys(access.tabs).map(Number);
  function find(targetId) {
    const found = [...announced].find(([, target]) => target.targetId === targetId);
    if (!found) throw new Refusal("no longer has that tab: it has closed, or the user has stopped sharing it.");
    return found;
  }
  async function announce(tab, openerId) {
    const found = (await chrome.debugger.getTargets()).find((each) => each.tabId === tab && each.type === "page");
    if (!found || !access.tabs[tab] || announced.has(tab)) return announced.get(tab);
    const targetInfo = { targetId: found.id, type: "page", url: found.url, title: found.title, openerId };
    announced.set(tab, targetInfo);
    emit("Target.targetCreated", { targetInfo });
    return targetInfo;
  }
  async function announceAll() {
    announced.clear();
    for (const tab of visibleTabs()) await announce(tab);
  }
  function noteChanged(tab, { url = "", title = "" }) {
    if (access.tabs[tab]) markShared(tab);
    const target = announced.get(tab);
    if (target) emit("Target.targetInfoChanged", { targetInfo: Object.assign(target, { url, title }) });
  }
  function markShared(tabId) {
    if (access.tabs[tabId] === "shared") chrome.action.setBadgeText({ tabId, text: "\u2713" }).catch(() => {
    });
  }
  async function share(tab) {
    access.tabs[tab] = "shared";
    markShared(tab);
    await Promise.all([save(), announce(tab)]);
  }
  async function withdraw(tabId, reason) {
    if (!access.tabs[tabId]) return;
    const target = announced.get(tabId);
    delete access.tabs[tabId];
    announced.delete(tabId);
    const left = leave(tabId, reason);
    if (target) emit("Target.targetDestroyed", { targetId: target.targetId });
    await Promise.allSettled([left, save(), chrome.action.setBadgeText({ tabId, text: null })]);
  }
  async function addToGroup(tab) {
    const { windowId } = await chrome.tabs.get(tab);
    const [known] = await chrome.tabGroups.query({ title: GROUP });
    const place = known ? { groupId: known.id } : { createProperties: { windowId } };
    const group = await chrome.tabs.group({ tabIds: tab, ...place });
    await chrome.tabGroups.update(group, { title: GROUP, color: "green" });
  }
  async function closeTab(tab) {
    if (access.tabs[tab] === "own") await chrome.tabs.ungroup(tab).catch(() => {
    });
    await chrome.tabs.remove(tab);
  }
  async function adopt(tab, openerId) {
    access.tabs[tab] = "own";
    const target = await announce(tab, openerId);
    const { type } = await chrome.windows.get((await chrome.tabs.get(tab)).windowId);
    if (type === "normal") await addToGroup(tab).catch(() => {
    });
    await save();
    return target;
  }
  async function createBlank() {
    const url = "about:blank";
    const [window] = await chrome.windows.getAll({ windowTypes: ["normal"] });
    if (window) return (await chrome.tabs.create({ url, active: false })).id;
    return (await chrome.windows.create({ url, focused: false }))?.tabs?.[0]?.id;
  }
  async function openTab() {
    const tab = await createBlank();
    if (tab === void 0)
      throw new Refusal("could not open a tab. Ask the user to check that a window of the browser is open.");
    const deadline = Date.now() + BLANK_WAIT_MS;
    while ((await chrome.tabs.get(tab)).status !== "complete" && Date.now() < deadline)
      await new Promise((resolve) => setTimeout(resolve, RECHECK_MS));
    const target = await adopt(tab);
    if (!target) throw new Refusal("opened a tab, which closed at once. Try again.");
    return target;
  }
  function noteActivated({ windowId, tabId }) {
    earlierActive.set(windowId, [tabId, ...earlierActive.get(windowId) ?? []].slice(0, 2));
  }
  async function notePopup(source, tab) {
    const isByAgent = Date.now() - lastInputIn(source) < POPUP_MS;
    if (!sessionOf(source) || !(isByAgent || access.tabs[source] === "own")) return;
    await Promise.all([adopt(tab, announced.get(source)?.targetId), isByAgent && putBehind(tab)]);
  }
  async function putBehind(tab) {
    const { windowId, active } = await chrome.tabs.get(tab);
    const earlier = earlierActive.get(windowId)?.find((each) => each !== tab);
    if (earlier === void 0) await chrome.windows.update(windowId, { focused: false });
    else if (active) await chrome.tabs.update(earlier, { active: true });
  }
  async function tabInFront() {
    return (await chrome.tabs.query({ active: true, lastFocusedWindow: true }))[0];
  }
  async function targetInFront() {
    return announced.get((await tabInFront())?.id ?? chrome.tabs.TAB_ID_NONE);
  }

  // src/commands.ts
  var host = { isAtWork: false };
  async function attach({ targetId }) {
    const [tab, targetInfo] = find(targetId);
    if (!sessionOf(tab)) emit("Target.attachedToTarget", { sessionId: await enter(tab), targetInfo });
    return { sessionId: sessionOf(tab) };
  }
  function throughAnyTab(method, params) {
    const [session] = enteredTabs().map(sessionOf);
    if (!session) throw new Refusal("reaches cookies only through a tab. Open a page first.");
    return forward(session, method, params);
  }
  var ONE_AT_A_TIME = {
    async "Target.setDiscoverTargets"() {
      host.isAtWork = true;
      await announceAll();
    },
    async "Target.createTarget"({ url }) {
      if (url !== "about:blank")
        throw new Refusal("cannot open a hidden tab, which a storage state, a locale and a time zone need.");
      return { targetId: (await openTab()).targetId };
    },
    "Target.attachToTarget": attach,
    async "Target.detachFromTarget"({ sessionId }) {
      const tab = tabOf(String(sessionId));
      if (tab !== void 0) await leave(tab);
    }
  };
  var AT_ONCE = {
    "Browser.getVersion": async () => ({ product: /\w*Chrome\/[\d.]+/.exec(navigator.userAgent)?.[0] ?? "" }),
    "Target.closeTarget": async ({ targetId }) => closeTab(find(targetId)[0]),
    "Target.getTargetInfo": async ({ targetId }) => ({ targetInfo: find(targetId)[1] }),
    // The host asks only to learn which tab is in front.
    async "Target.getTargets"() {
      const target = await targetInFront();
      return { targetInfos: target ? [{ ...target, type: "tab", embedderData: { tabActive: true } }] : [] };
    },
    "Target.createBrowserContext": () => Promise.reject(new Refusal("cannot make an isolated context. Use a profile.")),
    "Storage.getCookies": (params) => throughAnyTab("Storage.getCookies", params),
    "Storage.setCookies": (params) => throughAnyTab("Storage.setCookies", params)
  };
  var queue = Promise.resolve();
  function inTurn(work) {
    const done = queue.then(work);
    queue = done.catch(() => {
    });
    return done;
  }
  async function perform({ method, params = {}, sessionId }) {
    if (sessionId) return forward(sessionId, method, params);
    if (pairing.isPaused && method !== "Target.setDiscoverTargets")
      throw new Refusal(
        'was disconnected by the user. If they want you to go on, they choose "Allow agents again" in its menu.'
      );
    const queued = ONE_AT_A_TIME[method];
    if (queued) return inTurn(() => queued(params));
    return AT_ONCE[method]?.(params) ?? Promise.reject(new Refusal(`cannot do ${method}, which would affect the whole browser. Use a profile.`));
  }

  // src/link.ts
  var RETRY_MS = 5e3;
  var link = { isNameTaken: false };
  var isOpen = false;
  var failed = { token: "", at: 0 };
  async function connect(handler) {
    if (isOpen || !pairing.name) return;
    const read = fetch("host.json", { cache: "no-store" }).then((file) => file.json());
    const address = await read.catch(() => void 0);
    if (isOpen || !address?.port || address.hostToken === failed.token && Date.now() - failed.at < RETRY_MS) return;
    if (address.version !== chrome.runtime.getManifest().version) return chrome.runtime.reload();
    open(address, handler);
  }
  function open({ port, extensionToken, hostToken }, handler) {
    isOpen = true;
    let isWelcome = false;
    const socket2 = new WebSocket(`ws://127.0.0.1:${port}/${extensionToken}`);
    socket2.onopen = () => socket2.send(JSON.stringify({ id: pairing.id, name: pairing.name, isPairing: !pairing.isPaired }));
    socket2.onmessage = ({ data }) => {
      if (isWelcome) return answer(socket2, JSON.parse(data), handler);
      const welcome = JSON.parse(data);
      if (welcome.hostToken !== hostToken) return socket2.close();
      isWelcome = welcome.verdict === "paired";
      link.isNameTaken = welcome.verdict === "taken";
      pairing.isPaired = isWelcome;
      if (isWelcome) sendThrough(socket2);
      else pairing.name = void 0;
      return save();
    };
    socket2.onclose = () => {
      isOpen = false;
      sendThrough(void 0);
      if (isWelcome) handler.closed();
      else if (pairing.name) failed = { token: hostToken, at: Date.now() };
    };
  }
  async function answer(socket2, command, handler) {
    const outcome = await handler.perform(command).then(
      (result) => ({ result: result ?? {} }),
      (error) => ({ error: { message: messageOf(error) } })
    );
    if (socket2.readyState === WebSocket.OPEN) socket2.send(JSON.stringify({ id: command.id, ...outcome }));
  }

  // src/worker.ts
  var LOOK_FOR_HOST_MS = 500;
  var ready = inTurn(async () => {
    await load();
    await Promise.all(visibleTabs().map((tab) => leave(tab)));
    for (const { windowId, id } of await chrome.tabs.query({ active: true })) noteActivated({ windowId, tabId: id ?? 0 });
  });
  function closed() {
    host.isAtWork = false;
    forgetDownloads();
    inTurn(() => Promise.all(enteredTabs().map((tab) => leave(tab))));
  }
  async function tick() {
    await ready;
    await chrome.action.setBadgeText({ text: host.isAtWork && !pairing.isPaused ? "ON" : "" });
    await connect({ perform, closed });
  }
  async function pause(isOn, isCancelled = false) {
    pairing.isPaused = isOn;
    if (isOn) await Promise.all(visibleTabs().map((tab) => withdraw(tab, isCancelled ? "cancelled" : "unshared")));
    await save();
  }
  async function obey(request) {
    const { id = chrome.tabs.TAB_ID_NONE, url = "" } = await tabInFront() ?? {};
    const isFit = /^(https?|about):/.test(url);
    if (request.do === "pair" && !pairing.isPaired) {
      pairing.name = request.name;
      link.isNameTaken = false;
      await save();
    }
    if (request.do === "pause") await pause(request.isOn);
    if (request.do === "share" && !request.isOn) await withdraw(id, "unshared");
    if (request.do === "share" && request.isOn && isFit && !pairing.isPaused) await share(id);
    return {
      name: pairing.name,
      isPaired: !!pairing.isPaired,
      isNameTaken: link.isNameTaken,
      isConnected: host.isAtWork,
      isPaused: !!pairing.isPaused,
      tabs: visibleTabs().length,
      tab: access.tabs[id] ? "shared" : isFit ? "private" : "unfit"
    };
  }
  chrome.runtime.onMessage.addListener((request, _, reply) => {
    ready.then(() => obey(request)).then(reply);
    return true;
  });
  chrome.runtime.onInstalled.addListener(async () => {
    await ready;
    if (!pairing.name) await chrome.tabs.create({ url: "menu.html" });
  });
  chrome.debugger.onEvent.addListener(relayEvent);
  chrome.debugger.onDetach.addListener(async ({ tabId }, reason) => {
    await ready;
    const isCancelled = reason === "canceled_by_user";
    if (tabId !== void 0) await noteDropped(tabId, isCancelled);
    if (isCancelled) await pause(true, isCancelled);
  });
  chrome.tabs.onActivated.addListener(noteActivated);
  chrome.tabs.onUpdated.addListener((id, _, tab) => noteChanged(id, tab));
  chrome.tabs.onRemoved.addListener((id) => ready.then(() => withdraw(id)));
  chrome.webNavigation.onCreatedNavigationTarget.addListener(
    ({ sourceTabId, tabId }) => (
      // A popup that only downloads has closed again by now.
      inTurn(() => notePopup(sourceTabId, tabId)).catch(() => {
      })
    )
  );
  chrome.downloads.onChanged.addListener(reportEnded);
  chrome.runtime.onStartup.addListener(tick);
  chrome.alarms.onAlarm.addListener(tick);
  chrome.alarms.create("start", { periodInMinutes: 0.1 });
  setInterval(tick, LOOK_FOR_HOST_MS);
  tick();
})();
