// Optional: local times, lists that keep up to date, and a notice when a request changes.
"use strict";
(() => {
  const format = new Intl.DateTimeFormat(undefined, {
    day: "numeric", month: "short", year: "numeric", hour: "2-digit", minute: "2-digit", timeZoneName: "short",
  });
  const localTimes = "localTimes" in document.documentElement.dataset;
  const localize = (root) => {
    if (!localTimes) return;
    for (const time of root.querySelectorAll("time")) time.textContent = format.format(new Date(time.dateTime));
  };
  localize(document);

  // Times are shown in this zone, so a day in a filter must be a day here too.
  const dates = document.getElementById("dates");
  if (dates && localTimes) {
    for (const zone of dates.querySelectorAll(".zone")) zone.remove();
    const setStart = (data, name, day, daysLater) => {
      const start = new Date(day + "T00:00");
      start.setDate(start.getDate() + daysLater);
      if (day && !isNaN(start)) data.set(name, start.toISOString());
    };
    dates.addEventListener("formdata", ({ formData }) => {
      setStart(formData, "since", formData.get("from"), 0);
      setStart(formData, "until", formData.get("to"), 1);
    });
    // A link may have come from another zone, or have only the days.
    const sent = new URLSearchParams(location.search);
    const wanted = new URLSearchParams(new FormData(dates));
    if (["since", "until"].some((name) => wanted.has(name) && wanted.get(name) !== sent.get(name))) location.replace("?" + wanted);
  }

  const part = document.querySelector("#live, #watch:not([data-final])");
  if (!part) return;
  const here = location.href.split("#")[0];
  const source = part.id === "watch" ? new URL("?status", here) : here;
  const status = document.getElementById("status");
  const say = (text) => {
    if (status.dataset.text === text) return;
    status.dataset.text = status.textContent = text;
    if (text) status.append(" ", Object.assign(document.createElement("a"), { href: here, textContent: "Refresh" }));
  };

  let touched = -Infinity;
  addEventListener("touchstart", () => { touched = performance.now(); }, { passive: true });
  const inUse = () =>
    part.querySelector("a") !== null && (part.matches(":hover") || performance.now() - touched < 5000) ||
    part.querySelector(":checked") !== null || part.contains(document.activeElement) || getSelection().containsNode(part, true);

  // The last answer, which the server confirms cheaply while it is still true.
  const noTag = '"none"';
  let held = { tag: noTag, html: "" };

  // A request's page is never redrawn while it can be approved: what is approved is what was read.
  const refresh = async () => {
    const response = await fetch(source, { headers: { "If-None-Match": held.tag }, redirect: "manual", signal: AbortSignal.timeout(60000) });
    if (response.status !== 304) held = { tag: response.ok && response.headers.get("ETag") || noTag, html: await response.text() };
    const fresh = new DOMParser().parseFromString(held.html, "text/html").getElementById(part.id);
    if (!fresh) return say("This page is no longer being updated. You may have been signed out.");
    const changed = fresh.dataset.version !== part.dataset.version;
    if (part.id === "watch") {
      if (changed && "follow" in part.dataset && document.activeElement === document.body) return location.replace(here);
      return say(changed ? "This request has moved on." : "");
    }
    if (inUse()) return say(changed ? "This list has changed." : "");
    localize(fresh);
    part.dataset.version = fresh.dataset.version;
    if (fresh.innerHTML !== part.innerHTML) part.replaceChildren(...fresh.childNodes);
    say("");
  };
  const tick = async () => {
    const started = performance.now();
    if (!document.hidden) await refresh().catch(() => say("The server cannot be reached, so this page may be out of date."));
    const usual = part.id === "live" || "follow" in part.dataset ? 3000 : 10000;
    // A list that is costly to make is asked for less often.
    setTimeout(tick, Math.min(60000, Math.max(usual, 5 * (performance.now() - started))));
  };
  setTimeout(tick, 3000);
})();
