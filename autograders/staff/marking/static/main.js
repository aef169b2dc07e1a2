// The frame around the two screens: moving about, and what each key does.

import { ask, choose } from "./dialogs.js";
import { cellView, find, heading, key, make, say, showDialog } from "./dom.js";
import { isTyping, run } from "./keyboard.js";
import { questionScreen } from "./question.js";
import { reviewScreen } from "./review.js";
import { call } from "./server.js";

let overview = { queues: [], students: [] };
let queue = null;
let current = null; // the screen on show
let showsNames = false;

const COMMON_KEYS = {
  ArrowLeft: ["back", () => send("show", { move: "previous" })],
  ArrowRight: ["on", () => send("show", { move: "next" })],
  u: ["undo", () => send("undo", {}).then(() => say("Undone."))],
  n: ["notebook", showNotebook],
  i: ["names", toggleNames],
  f: ["find student", findStudent],
  q: ["questions", chooseQueue],
};

async function send(path, body, onceDone = () => {}) {
  const reply = await call(path, { queue: queue.id, start: current?.id ?? "", ...body });
  onceDone();
  draw(reply);
  return reply;
}

function draw(screen) {
  queue = overview.queues.find((each) => each.id === screen.queue);
  sessionStorage.queue = queue.id;
  find("#queue").textContent = `${queue.assignment} · ${queue.title}`;
  find("#left").textContent = `${screen.left} left`;
  Object.assign(find("#progress"), { max: screen.total || 1, value: screen.total - screen.left });
  find("main").className = queue.is_review ? "review" : "";
  if (screen.answer) current = questionScreen(screen, send);
  else if (screen.review) current = reviewScreen(screen, send);
  else {
    current = null;
    find("main").replaceChildren(make("section", {}, make("h1", {}, "Nothing is left here."), make("p", {}, key("Q"), " lists the other questions and reviews.")));
  }
  say("");
  drawFrame();
}

function drawFrame() {
  const about = current?.about;
  const name = showsNames ? `${about?.name} ${about?.student}` : "Name hidden";
  const marker = localStorage.marker || overview.marker;
  const clash = about?.with && about.with !== marker ? ` · ${about.with} has this open too` : "";
  find("#who").textContent = about ? `${about.place ? `No. ${about.place} · ` : ""}${name}${clash}` : "";
  find("#marker").textContent = `Marking as ${marker}`;
  const labels = { ArrowLeft: "←", ArrowRight: "→", Enter: "Enter" };
  find("footer").replaceChildren(...Object.entries(keys()).map(([name, [label, action]]) =>
    make("button", { tabindex: -1, onclick: () => run(action) }, key(labels[name] ?? name.toUpperCase()), ` ${label}`)));
}

function keys() {
  return { ...(current && { Enter: ["save", () => save(false)], ...current.keys }), ...COMMON_KEYS };
}

async function save(withAlike) {
  try {
    await current.save(withAlike);
  } catch (error) {
    if (error.isConflict) {
      await send("show", { move: "stay" });
      error.message += " Look again: Enter puts yours in its place, and D drops yours.";
    }
    throw new Error(`Not saved. ${error.message}`);
  }
}

function actionFor(event) {
  if (event.key === "Enter" && current) {
    const isNewLine = event.shiftKey && document.activeElement.matches("textarea");
    return isNewLine ? null : () => save(event.shiftKey);
  }
  if (event.key === "Escape") return () => document.activeElement.blur();
  if (isTyping(document.activeElement)) return null;
  if (/^Page(Up|Down)$/.test(event.key)) return () => current?.scrolls.scrollBy(0, event.key === "PageUp" ? -300 : 300);
  const digit = /^\d$/.exec(event.key) ?? /(?<=^Digit)\d/.exec(event.code); // on any layout
  if (digit) return () => current?.digit(Number(digit[0]));
  const name = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  return keys()[name]?.[1] ?? current?.moreKeys?.[name];
}

addEventListener("keydown", (event) => {
  if (find("dialog").open || event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (event.repeat && event.key === "Enter") return event.preventDefault();
  const action = actionFor(event);
  if (action) {
    event.preventDefault();
    run(action);
  }
});

function toggleNames() {
  showsNames = !showsNames;
  drawFrame();
}

async function showNotebook() {
  if (!current) return;
  const { cells } = await call("notebook", { queue: queue.id, start: current.about.student });
  showDialog(make("div", { tabindex: 0 }, heading("The whole notebook (Esc closes it)"), ...cells.map(cellView)));
}

function findStudent() {
  const reviews = overview.queues.find((each) => each.is_review && each.assignment === queue.assignment);
  const open = (start) => {
    showsNames = true;
    return send("show", { queue: reviews.id, start, move: "stay" });
  };
  const choices = overview.students.map(([id, name]) => ({ label: `${id} ${name}`, action: () => run(() => open(id)) }));
  choose(`Find a student's ${queue.assignment}`, choices);
}

async function chooseQueue() {
  overview = await call("overview", {});
  const waitingFirst = [...overview.queues].sort((a, b) => !a.left - !b.left);
  choose("Questions and reviews", waitingFirst.map((each) => ({
    label: `${each.assignment} · ${each.title} · ${each.left} left`,
    action: () => run(() => send("show", { queue: each.id, start: "" })),
  })));
}

find("#queue").onclick = () => run(chooseQueue);
find("#marker").onclick = () => ask("Who is marking?", { Name: localStorage.marker || overview.marker }, (name) => {
  localStorage.marker = name.trim() === overview.marker ? "" : name.trim();
  drawFrame();
});

run(async () => {
  say("Reading the class…");
  overview = await call("overview", {});
  const waiting = overview.queues.filter((each) => each.left);
  queue = waiting.find((each) => each.id === sessionStorage.queue) ?? waiting[0] ?? overview.queues.findLast((each) => each.has_work) ?? overview.queues[0];
  const link = new URLSearchParams(location.search); // from the report
  if (!link.has("queue")) return send("show", {});
  if (link.get("course") !== overview.course) {
    throw new Error("This link is from the report of another course folder. Run regkit mark there.");
  }
  await send("show", { queue: link.get("queue"), start: link.get("start") ?? "", move: link.has("start") ? "stay" : "open" });
  history.replaceState(null, "", location.pathname); // so that a reload does not go back to it
});
