// Fetches the pages that the server renders, with this tab's token, and puts them into the shell.

import { brand, clearError, confirmed, localize, showError, toast } from "./controls.js";
import * as session from "./session.js";

const { kind } = document.documentElement.dataset;
const app = document.getElementById("app");
const base = document.querySelector("base");
base.href = base.href; // absolute, so that it holds as the address changes

// Each workspace has a document of its own, since the content security policy is the workspace's.
const scopeOf = (url) => url.startsWith(base.href) && url.slice(base.href.length).match(/^(w\/[^/]+|operator)\//)?.[0];

async function request(url, body, token = session.token()) {
  const template = document.createElement("template");
  try {
    const response = await fetch(url, { method: body ? "POST" : "GET", body, headers: { Authorization: `Bearer ${token}` } });
    template.innerHTML = await response.text();
    localize(template.content);
    return {
      ok: response.ok,
      ended: response.status === 401,
      content: template.content,
      url: new URL(response.headers.get("Content-Location") ?? response.url, response.url).href,
      wait: 1000 * Number(response.headers.get("Retry-After")),
      refusal: template.content.getElementById("refusal")?.dataset ?? { message: `the server answered ${response.status}: try again` },
    };
  } catch {
    return { content: template.content, url, wait: 0, refusal: { message: "the server cannot be reached: check your connection, and try again" } };
  }
}

let turn = 0; // rises with each navigation, so that late answers to earlier ones are dropped
let timer;

function signedOut() {
  if (kind !== "enter") session.forget();
  turn++;
  app.replaceChildren(document.getElementById("signed-out").content.cloneNode(true));
  (app.querySelector("input") ?? app.firstElementChild).focus();
}

// remember is "push" or "replace". stay keeps the scroll position.
function show(answer, { remember = "push", stay = false } = {}) {
  if (answer.ended) return signedOut();
  const top = answer.content.querySelector(".top");
  if (!top) {
    if (!app.querySelector("main")) app.textContent = "The page could not be loaded. Reload it to try again.";
    return toast(`Sorry, ${answer.refusal.message}`);
  }
  const first = !app.querySelector("main");
  history[answer.url === location.href ? "replaceState" : `${remember}State`](null, "", answer.url);
  document.title = top.dataset.title;
  brand(top.dataset.color);
  app.replaceChildren(answer.content);
  if (!stay) scrollTo(0, 0);
  if (!first) app.querySelector(stay ? "[data-stay]" : "main")?.focus({ preventScroll: true });
  refreshLater(++turn);
}

async function go(url, options) {
  if (!session.token()) return signedOut();
  const mine = ++turn;
  const answer = await request(url);
  if (mine !== turn) return;
  refreshLater(mine);
  show(answer, options);
}

function refreshLater(mine, wait = 0) {
  clearTimeout(timer);
  if (app.querySelector("[data-live]")) timer = setTimeout(refresh, Math.max(wait, app.querySelector(".top").dataset.refresh), mine);
}

async function refresh(mine) {
  if (mine !== turn) return;
  if (document.hidden) return refreshLater(mine);
  const answer = await request(location.href);
  if (mine !== turn) return;
  if (answer.ended) return signedOut();
  app.classList.toggle("stale", !answer.ok);
  for (const fresh of answer.content.querySelectorAll("[data-live]")) update(document.getElementById(fresh.id), fresh);
  refreshLater(mine, answer.wait);
}

// A part that is being selected from or acted on waits, and keyboard focus stays on its control.
function update(part, fresh) {
  const selection = getSelection();
  const inUse = part?.matches(":active, :has(.error, [aria-busy])") || (!selection.isCollapsed && part?.contains(selection.anchorNode));
  if (!part || inUse || part.isEqualNode(fresh)) return;
  const focused = part.contains(document.activeElement) && document.activeElement;
  part.replaceWith(fresh);
  const same = (control) => control.id === focused.id && control.href === focused.href;
  if (focused) [...fresh.querySelectorAll("a, button")].find(same)?.focus({ preventScroll: true });
}

function fieldsOf(form, button) {
  const fields = new URLSearchParams(new FormData(form));
  if (button?.name) fields.set(button.name, button.value);
  for (const input of form.querySelectorAll("[data-time]")) {
    if (input.value) fields.set(input.name, new Date(input.value).toISOString());
  }
  return fields;
}

// A refused form stays as it was typed, and gets the message beside the field at fault.
async function submit(form, button) {
  if (form.ariaBusy) return;
  const { post, into, done, confirm, detail, stay } = { ...form.dataset, ...button?.dataset };
  const fields = fieldsOf(form, button);
  const url = new URL(post ?? form.getAttribute("action"), base.href);
  const posts = form.getAttribute("method") === "post";
  if (!posts) url.search = new URLSearchParams([...fields].filter(([, value]) => value));
  clearError(form);
  form.ariaBusy = "true";
  const answer = (!confirm || (await confirmed(confirm, detail, button.textContent))) && (await request(url.href, posts ? fields : undefined));
  form.ariaBusy = null;
  if (!answer) return;
  if (answer.ended) return signedOut();
  if (into) document.getElementById(into)?.replaceChildren(answer.ok ? answer.content : "");
  if (!answer.ok) return showError(form, answer.refusal.message, answer.refusal.field);
  if (!into) show(answer, { stay: stay !== undefined });
  if (done) toast(done);
}

async function signIn(form) {
  const key = form.elements.key.value.trim();
  const answer = /^[ -~]+$/.test(key) ? await request(location.href, undefined, key) : { ended: true };
  clearError(form);
  if (!answer.ok) return showError(form, answer.ended ? "that is not the admin key" : answer.refusal.message, "key");
  session.keep(key);
  show(answer);
}

document.addEventListener("submit", (event) => {
  event.preventDefault();
  if ("signIn" in event.target.dataset) signIn(event.target);
  else submit(event.target, event.submitter);
});

document.addEventListener("click", (event) => {
  const control = event.target.closest("a, button");
  const data = control?.dataset ?? {};
  const plain = !(event.ctrlKey || event.metaKey || event.shiftKey || event.altKey);
  if ("post" in data) submit(control.form, control);
  if ("retry" in data) go(location.href);
  if ("signOut" in data) {
    session.signOut();
    location.assign(new URL("operator/", base.href));
  }
  if (control?.href && plain && scopeOf(control.href) === scopeOf(location.href)) {
    event.preventDefault();
    go(control.href, { stay: "stay" in data });
  }
});

// A link's token comes after the #, which reaches no server log. It leaves the address bar at once.
async function start() {
  const given = location.hash.slice(1);
  if (kind === "enter") {
    const answer = given ? await request(location.pathname, undefined, given) : { ended: true };
    if (answer.ok) return location.replace(`${answer.url}#${given}`);
    return answer.ended ? signedOut() : (app.textContent = `Sorry, ${answer.refusal.message}.`);
  }
  history.replaceState(null, "", location.pathname + location.search);
  if (given && kind === "workspace") session.keep(given);
  if (!session.token()) await session.borrow();
  go(location.href, { remember: "replace" });
}

addEventListener("popstate", start);
addEventListener("pageshow", (event) => event.persisted && start());
start();
