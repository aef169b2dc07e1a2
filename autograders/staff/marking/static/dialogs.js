// The two kinds of dialog: a choice from a list, and a form.

import { closeDialog, heading, key, make, notice, showDialog } from "./dom.js";
import { run } from "./keyboard.js";

// A list that narrows as one types. Each choice is {label, action}.
export function choose(title, choices) {
  let matching = [];
  let place = 0;
  const list = make("div", {});
  const take = (choice) => {
    closeDialog();
    choice.action();
  };
  const draw = () => {
    const words = plain(box.value).split(/\s+/);
    matching = choices.filter((choice) => words.every((word) => plain(choice.label).includes(word))).slice(0, 14);
    place = Math.max(0, Math.min(place, matching.length - 1));
    list.replaceChildren(...matching.map((choice, n) =>
      make("button", { class: n === place ? "chosen" : "", onclick: () => take(choice) }, choice.label)));
  };
  const box = make("input", { "aria-label": title, placeholder: "Type to search", oninput: draw });
  box.onkeydown = (event) => {
    if (!["Enter", "ArrowDown", "ArrowUp"].includes(event.key)) return;
    event.preventDefault();
    event.stopPropagation();
    if (event.key === "Enter" && matching[place]) return take(matching[place]);
    place += event.key === "ArrowUp" ? -1 : 1;
    draw();
  };
  draw();
  showDialog(heading(title), box, list);
}

// A form that stays open, with what was typed, until `save` succeeds.
export function ask(title, fields, save) {
  const boxes = Object.values(fields).map((value) => make("input", { value }));
  const problem = make("p", { role: "alert" });
  const onsubmit = (event) => {
    event.preventDefault();
    run(async () => {
      try {
        await save(...boxes.map((box) => box.value));
        closeDialog();
      } catch (error) {
        problem.replaceChildren(notice(`Not saved. ${error.message}`));
        throw new Error("Not saved.");
      }
    });
  };
  const labels = Object.keys(fields).map((label, n) => make("label", {}, label, boxes[n]));
  showDialog(make("form", { onsubmit }, heading(title), labels, problem, make("button", {}, key("Enter"), " Save")));
  boxes[0].select();
}

const plain = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
