// Keeps the page in step with the stand-in, and sends what is typed or clicked.
import { button, drawMessage } from "./message.js";

const byId = (id) => document.getElementById(id);
const person = byId("person");
const main = document.querySelector("main");
const stopped = "The stand-in has stopped.";
let state, channel, polling;

async function act(fields) {
  try {
    const answer = await fetch("act", { method: "POST", body: new URLSearchParams({ user: person.value, channel, ...fields }) });
    const problem = answer.ok ? "" : (await answer.text()).trim();
    byId("problem").textContent = problem && `Not sent: ${problem}.`;
    return answer.ok;
  } catch {
    byId("problem").textContent = stopped;
    return false;
  }
}

function scrollToEnd() {
  main.scrollTop = main.scrollHeight;
}

function compose(form, ts) {
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    const input = form.elements.text;
    const text = input.value;
    input.value = "";
    if (!ts) scrollToEnd();
    if (!(await act({ ts, text }))) input.value ||= text;
    else if (!ts && /^\s*[^\s/][^@]*$/.test(text)) byId("problem").textContent = `The bot does not read the channel. Reply in a thread, or start with ${state.command}.`;
  });
}

// Leaves unchanged nodes in place, so that a half-typed reply, the focus and a click under way all survive.
function sync(parent, items, keyOf, draw) {
  const existing = new Map([...parent.children].map((node) => [node.syncKey, node]));
  const nodes = items.map((item) => existing.get(keyOf(item)) ?? Object.assign(draw(item), { syncKey: keyOf(item) }));
  for (const node of existing.values()) if (!nodes.includes(node)) node.remove();
  nodes.forEach((node, i) => parent.children[i] === node || parent.insertBefore(node, parent.children[i] ?? null));
  return nodes;
}

function drawThread({ messages: [root] }) {
  const node = byId("thread").content.firstElementChild.cloneNode(true);
  if (root.private) node.querySelector("form").remove();
  else compose(node.querySelector("form"), root.ts);
  return node;
}

function drawMessages(parent, messages) {
  sync(parent, messages, (m) => `${m.ts} ${m.edits}`, (m) => drawMessage(m, (label) => act({ ts: m.ts, button: label })));
}

function drawChannel({ id, label }) {
  const node = button(label, "", () => {
    channel = id;
    render();
  });
  node.ariaCurrent = String(id === channel);
  return node;
}

function drawAction(label) {
  return button(label, "", () => {
    scrollToEnd();
    act({ action: label });
  });
}

function render() {
  const atEnd = main.scrollHeight - main.scrollTop - main.clientHeight < 80;
  channel ??= state.channels[0].id;
  sync(byId("channels"), state.channels, (c) => `${c.id} ${c.id === channel}`, drawChannel);
  sync(person, state.people, (p) => p.id + p.label, (p) => new Option(p.label, p.id));
  sync(byId("actions"), state.actions ?? [], (label) => label, drawAction);
  byId("hint").textContent = state.hint;
  byId("composer").elements.text.placeholder = `Try ${state.command} status`;
  const threads = (state.threads ?? []).filter((thread) => thread.channel === channel);
  byId("empty").hidden = threads.length > 0;
  sync(byId("threads"), threads, (thread) => thread.messages[0].ts, drawThread).forEach((node, i) => {
    drawMessages(node.querySelector(".root"), threads[i].messages.slice(0, 1));
    drawMessages(node.querySelector(".replies"), threads[i].messages.slice(1));
  });
  if (atEnd) scrollToEnd();
}

// Each person sees their own ephemeral messages, so a change of person starts afresh.
async function follow() {
  polling?.abort();
  const { signal } = (polling = new AbortController());
  for (let version = ""; !signal.aborted; ) {
    try {
      const user = person.value;
      state = await (await fetch(`state?${new URLSearchParams({ version, user })}`, { signal })).json();
      if (byId("problem").textContent === stopped) byId("problem").textContent = "";
      render();
      version = user === person.value ? state.version : "";
    } catch {
      if (signal.aborted) return;
      byId("problem").textContent = stopped;
      version = "";
      await new Promise((resolve) => setTimeout(resolve, 2000));
    }
  }
}

person.addEventListener("change", follow);
compose(byId("composer"), "");
follow();
