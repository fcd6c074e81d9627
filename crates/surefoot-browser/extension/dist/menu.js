"use strict";
(() => {
  // src/menu.ts
  var REFRESH_MS = 500;
  var part = (id) => document.getElementById(id);
  function statusOf({ name, isPaired, isNameTaken, isConnected, isPaused, tabs }) {
    if (isNameTaken) return "Another browser profile has that name. Choose a different one.";
    if (!name) return "Pair this browser profile once. Your agent then works in tabs of its own, signed in as you.";
    if (!isPaired) return 'Waiting for surefoot. Run "surefoot extension" in a terminal.';
    if (isPaused) return `Paired as "${name}", and disconnected. No agent can use this browser.`;
    const seen = tabs === 1 ? "1 tab" : `${tabs} tabs`;
    return `Paired as "${name}". ${isConnected ? `An agent is connected, and can see ${seen}.` : "No agent is connected."}`;
  }
  function offer(id, isOffered, label, request) {
    const button = part(id);
    button.hidden = !isOffered;
    if (button.textContent !== label) button.textContent = label;
    button.onclick = (event) => event.detail > 1 || ask(request);
  }
  async function ask(request) {
    const view = await chrome.runtime.sendMessage(request);
    const status = statusOf(view);
    if (part("status").textContent !== status) part("status").textContent = status;
    part("pairing").hidden = !!view.name;
    if (!view.name && document.activeElement === document.body) part("name").focus();
    const isShared = view.tab === "shared";
    const canShare = view.isPaired && !view.isPaused && view.tab !== "unfit";
    offer("share", canShare, isShared ? "Stop sharing this tab" : "Share this tab", { do: "share", isOn: !isShared });
    offer("pause", view.isPaired, view.isPaused ? "Allow agents again" : "Disconnect", {
      do: "pause",
      isOn: !view.isPaused
    });
  }
  part("pairing").onsubmit = (event) => {
    event.preventDefault();
    ask({ do: "pair", name: part("name").value });
  };
  ask({ do: "look" });
  setInterval(() => ask({ do: "look" }), REFRESH_MS);
})();
