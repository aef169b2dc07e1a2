// One action at a time. Keys that are pressed meanwhile follow it, unless it fails.

import { closeDialog, find, say } from "./dom.js";

const KEPT = /^(.|Enter|Escape|Tab|Backspace|Arrow\w+)$/u;
let isBusy = false;
let typedAhead = [];

export const isTyping = (element) => element.matches("input, textarea");

export async function run(action) {
  if (isBusy) return;
  isBusy = true;
  document.body.setAttribute("aria-busy", true);
  try {
    await action();
  } catch (error) {
    say(error.message, true);
    typedAhead = [];
  }
  isBusy = false;
  document.body.setAttribute("aria-busy", false);
  while (typedAhead.length && !isBusy) replay(typedAhead.shift());
}

// The page's own handlers hear the copy, but a browser does nothing else for it.
function replay(event) {
  const box = document.activeElement;
  if (!box.dispatchEvent(new KeyboardEvent("keydown", event))) return;
  if (event.key === "Escape") closeDialog();
  else if (event.key === "Tab") focusAfter(box, event.shiftKey ? -1 : 1);
  else if (event.key === "Enter" && box.form) box.form.requestSubmit();
  else if (isTyping(box) && !event.key.startsWith("Arrow")) type(box, event.key);
}

function type(box, key) {
  if (key === "Backspace" && box.selectionStart === box.selectionEnd) {
    box.selectionStart = Math.max(box.selectionStart - 1, 0);
  }
  box.setRangeText({ Backspace: "", Enter: "\n" }[key] ?? key, box.selectionStart, box.selectionEnd, "end");
  box.dispatchEvent(new Event("input"));
}

function focusAfter(box, step) {
  const stops = [...find(find("dialog").open ? "dialog" : "main").querySelectorAll("input, textarea, button")];
  const next = stops[stops.indexOf(box) + step];
  next?.focus();
  if (next?.matches("input")) next.select();
}

addEventListener("keydown", (event) => {
  if (!isBusy || event.ctrlKey || event.metaKey || event.altKey || event.isComposing || !KEPT.test(event.key)) return;
  event.preventDefault();
  event.stopImmediatePropagation();
  typedAhead.push(event);
}, { capture: true });
