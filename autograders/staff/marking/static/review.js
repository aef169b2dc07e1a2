// The screen for one student's whole submission: a review, or a regrade request.

import { cellView, find, heading, inert, key, make, notice, numberIn, points, say } from "./dom.js";
import { dropDraft, keepDraft, readDraft } from "./server.js";

const DECISIONS = { a: ["accept", "Accept"], e: ["excused", "Excuse"], z: ["zero", "Zero"], m: ["own_zero", "Zero one"], o: ["reopen", "Reopen"] };

export function reviewScreen(screen, send) {
  const { review } = screen;
  const draftName = `${screen.queue} ${review.student}`;
  const kept = readDraft(draftName);
  const draft = kept ?? {};
  const buttons = {};
  let decision = null; // never part of a draft: it is made on the screen that it is about

  function field(tag, name, stored, attributes) {
    const box = make(tag, { value: draft[name] ?? stored, "aria-label": attributes.placeholder, ...attributes });
    box.oninput = () => keepDraft(draftName, Object.assign(draft, { [name]: box.value }));
    return box;
  }

  function decide(chosen) {
    decision = decision === chosen ? null : chosen;
    for (const [name, button] of Object.entries(buttons)) button.setAttribute("aria-pressed", name === decision);
    // The stored word was for another decision, and perhaps for other readers.
    if (draft.why === undefined) why.value = [null, review.decision].includes(decision) ? review.reason : "";
    why.placeholder = `C  a word on the decision, which ${readers()} reads`;
  }

  const readers = () => (review.members > 1 && !["excused", "own_zero"].includes(decision) ? "every member" : "the student");

  async function save() {
    const overrides = {};
    for (const { grade, score, reason } of rows) {
      const typed = { score: numberIn(score.value), reason: reason.value };
      const isConfirmed = grade.is_outdated && decision === "accept";
      const isChanged = typed.score !== grade.score || typed.reason !== grade.reason;
      if (isChanged && typed.score === null && grade.score === null) throw new Error("A reason needs its score.");
      if (isChanged || isConfirmed) overrides[grade.id] = typed;
    }
    if (!decision && (why.value !== review.reason || (!Object.keys(overrides).length && !time.value.trim()))) {
      throw new Error("Decide first: A to accept, E to excuse, Z for zero.");
    }
    const ruling = { version: review.version, decision, overrides, reason: why.value, handed_in: time.value };
    const reply = await send("rule", ruling, () => dropDraft(draftName));
    const isStillOpen = reply.review?.student === review.student && reply.review.is_open;
    say(isStillOpen ? "Saved. It is still open, for the reasons below." : "Saved.");
  }

  const rows = review.grades.map((grade, n) => {
    const placeholder = grade.automatic === null ? "?" : points(grade.automatic);
    const score = field("input", `${grade.id} score`, String(grade.score ?? ""), { class: "score", inputmode: "decimal", placeholder, "aria-label": "Score" });
    const reason = field("textarea", `${grade.id} reason`, grade.reason, { class: "reason", rows: grade.reason.split("\n").length, placeholder: "The reason, which the student reads" });
    const view = make("div", { class: (grade.score ?? grade.automatic) === grade.points ? "grade" : "grade lost" },
      key(n < 10 ? String((n + 1) % 10) : "·"), inert("span", {}, grade.title), score, make("b", {}, `/ ${grade.points}`),
      grade.detail && inert("div", { class: "soft" }, grade.detail),
      reason,
      grade.by && make("div", { class: "soft" }, `By ${grade.by}.`),
      grade.is_outdated && notice("Given before this changed. Accept confirms it; an empty box drops it."));
    return { grade, score, reason, view };
  });
  const time = field("input", "time", "", { id: "time", placeholder: "T  handed in at, as 2027-03-11 08:15" });
  const why = field("textarea", "why", review.reason, { id: "comment", rows: 1, placeholder: `C  a word on the decision, which ${readers()} reads` });
  const keys = { t: ["time", () => time.focus()], c: ["comment", () => why.focus()] };
  for (const [letter, [name, label]] of Object.entries(DECISIONS)) {
    if ((name === "reopen" && !review.decided) || (name === "own_zero" && review.members === 1)) continue;
    buttons[name] = make("button", { "aria-pressed": false, onclick: () => decide(name) }, key(letter.toUpperCase()), ` ${label}`);
    keys[letter] = [label.toLowerCase(), () => decide(name)];
  }
  keys.d = ["drop draft", () => send("show", { move: "stay" }, () => dropDraft(draftName))];

  const facts = [
    review.decided,
    review.handed_in && `Handed in ${review.handed_in}.`,
    review.due && `Due ${review.due}.`,
    review.penalty && `Late penalty: ${points(review.penalty)}.`,
    review.members > 1 && "This is a group's work: scores, A and Z go to every member, with their comments; E and M are for this one alone.",
  ];
  const left = make("section", {},
    heading(review.reasons.length ? "Why it needs a person" : "Nothing is waiting here"),
    review.reasons.map((html) => inert("p", { class: "notice" }, html)),
    review.notes.map((html) => inert("p", { class: "soft" }, html)),
    review.cells.map(cellView));
  const total = review.score === null ? "No score" : `${points(review.score)} / ${review.max_score}`;
  const right = make("section", {},
    make("div", { class: "row" }, make("b", { id: "total" }, total), make("span", { id: "status" }, review.status.replace("_", " "))),
    make("p", { class: "soft" }, facts.filter(Boolean).join(" ")),
    kept && notice("This shows your unsaved draft."),
    make("div", { class: "row" }, Object.values(buttons)), why, review.has_file && time,
    rows.map((row) => row.view));
  find("main").replaceChildren(left, right);

  return { id: review.student, about: review, scrolls: left, save, keys, digit: (n) => rows[(n + 9) % 10]?.score.select() };
}
