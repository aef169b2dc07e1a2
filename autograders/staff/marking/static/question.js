// The screen for one answer to a written question.

import { ask, choose } from "./dialogs.js";
import { find, heading, inert, key, make, notice, numberIn, points, say } from "./dom.js";
import { dropDraft, keepDraft, readDraft } from "./server.js";

const ALIKE_KEYS = [..."wxyz"];

export function questionScreen(screen, send) {
  const { answer, items } = screen;
  const { mark } = answer;
  const choices = [...items, ...answer.undecided];
  const draftName = `${screen.queue} ${answer.id}`;
  const kept = readDraft(draftName);
  const draft = {
    ticks: { ...mark.ticks, ...Object.fromEntries(answer.undecided.map((c) => [c.id, c.score === c.points])) },
    score: mark.score !== null && !mark.ticks ? points(mark.score) : "",
    comment: mark.comment,
    isGiven: mark.score !== null,
    decided: answer.undecided.filter((c) => c.score !== null).map((c) => c.id),
    ...kept,
  };
  const together = new Set(screen.alike.filter((row) => !row.pieces.length && !row.results.length));

  function change(values) {
    keepDraft(draftName, Object.assign(draft, values));
    refresh();
  }

  function toggle(choice) {
    const ticks = { ...draft.ticks, [choice.id]: !draft.ticks[choice.id] };
    change(items.includes(choice) ? { ticks, score: "", isGiven: true } : { ticks, decided: [...draft.decided, choice.id] });
  }

  function tickAll(on) {
    const ticks = Object.fromEntries(choices.map((choice) => [choice.id, on && choice.points >= 0]));
    change({ ticks, score: "", isGiven: true, decided: answer.undecided.map((c) => c.id) });
  }

  function refresh() {
    const earned = (list) => list.reduce((sum, each) => sum + (draft.ticks[each.id] ? each.points : 0), 0);
    const byItems = points(Math.min(Math.max(earned(items), 0), screen.points));
    const outOf = points(answer.undecided.reduce((sum, each) => sum + each.points, 0));
    const more = answer.undecided.length ? `, and ${points(earned(answer.undecided))} / ${outOf}` : "";
    total.textContent = `${draft.score || (draft.isGiven ? byItems : "–")} / ${screen.points}${more}`;
    choices.forEach((choice, n) => {
      const counts = !(draft.score && items.includes(choice));
      buttons[n].setAttribute("aria-pressed", Boolean(draft.ticks[choice.id]) && counts);
    });
    score.value = draft.score;
    comment.value = draft.comment;
  }

  async function save(withAlike) {
    if (!draft.isGiven && !draft.score.trim()) throw new Error("Press the items earned, A for all, or 0 for none.");
    // Whoever types a score may not have looked at the items.
    const open = draft.score.trim() && answer.undecided.find((c) => !draft.decided.includes(c.id));
    if (open) {
      document.activeElement.blur();
      const n = choices.indexOf(open) + 1;
      throw new Error(`Item ${n}, in italics, is apart from that score. Press ${n} to give it, or twice to refuse it.`);
    }
    const rows = withAlike ? [...together].filter((row) => alike.get(row).isConnected) : [];
    const answers = [answer, ...rows.flatMap((row) => row.answers)];
    const ticksOf = (list) => Object.fromEntries(list.map((each) => [each.id, Boolean(draft.ticks[each.id])]));
    await send("mark", {
      answers: answers.map(({ id, subject, version }) => ({ id, subject, version })),
      ticks: ticksOf(items),
      undecided: ticksOf(answer.undecided),
      score: numberIn(draft.score),
      comment: draft.comment,
    }, () => dropDraft(draftName));
    say(`Saved ${total.textContent}${answers.length > 1 ? ` for ${answers.length} answers` : ""}.`);
  }

  function edit(old) {
    const fields = {
      "Points (below zero for a deduction)": old ? String(old.points) : "",
      "For": old?.words ?? "",
      "What a student reads when it costs them points": old?.comment ?? "",
    };
    const id = old?.id ?? Math.random().toString(36).slice(2); // once, so a second Enter adds no twin
    ask("This changes every mark that was given by items", fields, async (worth, words, carried) => {
      const reply = await send("item", { old, new: { id, points: numberIn(worth), words, comment: carried } });
      say(`Rubric saved. Marks that changed: ${reply.changed}.`);
    });
  }

  const total = make("b", { id: "total" });
  const score = make("input", { id: "score", inputmode: "decimal", placeholder: "S  or type it", "aria-label": "Score" });
  const comment = make("textarea", { id: "comment", rows: 2, placeholder: "C  comment for the student", "aria-label": "Comment" });
  score.oninput = () => change({ score: score.value, isGiven: false });
  comment.oninput = () => change({ comment: comment.value });
  const buttons = choices.map((choice, n) => make("button", { class: "item", title: choice.comment ?? "", onclick: () => toggle(choice) },
    key(n < 9 ? String(n + 1) : "·"),
    choice.html ? inert("i", {}, choice.html) : make("span", {}, choice.words),
    make("b", {}, points(choice.points))));
  const alike = new Map(screen.alike.map((row, n) => [row, alikeView(row, ALIKE_KEYS[n], together)]));
  const alikeHeading = heading("Alike: Shift+Enter also marks those that you choose");
  const text = inert("div", { id: "answer" }, answer.html);

  const left = make("section", {},
    mark.is_outdated && notice("This has changed since it was marked. The old mark counts only once you save it."),
    answer.is_elsewhere && notice("The answer's own cell is empty or short. This is from elsewhere in the notebook."),
    answer.members > 1 && notice(`This is a group's work: its mark goes to ${answer.members} students.`),
    heading("Answer"), text,
    answer.results.length && heading("This student's results"),
    make("div", { class: "results" }, answer.results.map(resultView)),
    alike.size && alikeHeading, [...alike.values()]);
  const right = make("section", {},
    heading("Rubric"), buttons,
    screen.offered < screen.points && notice(`The items come to only ${points(screen.offered)} of ${screen.points}.`),
    make("div", { class: "row" }, total, score), comment,
    mark.by && make("p", { class: "soft" }, `Marked ${points(mark.score)} by ${mark.by}.`),
    kept && notice("This shows your unsaved draft."),
    inert("div", { class: "guidance" }, screen.guidance));
  find("main").replaceChildren(left, right);
  refresh();

  // So that nothing needs scrolling, and nothing is marked unseen.
  const overflows = () => text.scrollHeight > text.clientHeight || left.scrollHeight > left.clientHeight;
  const goesOn = notice("The answer goes on: Page Down.");
  function fit() {
    for (const row of [...alike.values()].reverse()) if (overflows()) row.remove();
    if (!left.querySelector(".alike")) alikeHeading.remove();
    for (let size = 18; size >= 13 && overflows(); size--) text.style.fontSize = `${size}px`;
    if (overflows()) text.after(goesOn);
  }
  fit();
  for (const picture of text.querySelectorAll("img")) picture.onload = fit; // only then has it a size

  const reusable = screen.comments.map((line) => ({ label: line, action: () => change({ comment: `${draft.comment}\n${line}`.trim() }) }));
  const editable = items.map((item, n) => ({ label: `${n + 1}. ${item.words}`, action: () => edit(item) }));
  return {
    id: answer.id,
    about: answer,
    scrolls: text,
    save,
    digit: (n) => (n === 0 ? tickAll(false) : choices[n - 1] && toggle(choices[n - 1])),
    moreKeys: Object.fromEntries([...alike.values()].map((view, n) => [ALIKE_KEYS[n], () => view.click()])),
    keys: {
      a: ["all (0: none)", () => tickAll(true)],
      s: ["score", () => score.select()],
      c: ["comment", () => comment.focus()],
      r: ["reuse one", () => choose("Reuse a comment", reusable)],
      e: ["edit rubric", () => choose("Edit an item", [...editable, { label: "Add an item", action: () => edit(null) }])],
      d: ["drop draft", () => send("show", { move: "stay" }, () => dropDraft(draftName))],
    },
  };
}

function resultView([title, value]) {
  return make("div", {}, make("span", { class: "soft" }, title), make(value.includes("\n") ? "pre" : "b", {}, value));
}

function alikeView(row, letter, together) {
  const words = row.pieces.flatMap(([kind, piece]) => [make("span", { class: kind }, piece), " "]);
  const view = make("button", { class: "alike", "aria-pressed": together.has(row) },
    key(letter.toUpperCase()), " ",
    row.answers.length > 1 && make("b", {}, `${row.answers.length} × `),
    words.length ? words : "The same words.",
    make("div", { class: "results" }, row.results.map(resultView)));
  view.onclick = () => {
    if (!together.delete(row)) together.add(row);
    view.setAttribute("aria-pressed", together.has(row));
  };
  return view;
}
