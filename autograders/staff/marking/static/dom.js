// Building the page. Strings become text; only `inert` takes HTML, which the grader has made safe.

export const find = (selector) => document.querySelector(selector);

export function make(tag, attributes, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on") || name === "value") element[name] = value;
    else element.setAttribute(name, value);
  }
  element.append(...children.flat().filter(Boolean));
  return element;
}

export function inert(tag, attributes, html) {
  const element = make(tag, attributes);
  element.classList.add("drawn");
  element.innerHTML = html;
  for (const link of element.querySelectorAll("a")) link.target = "_blank";
  for (const picture of element.querySelectorAll("img[src]")) {
    picture.onclick = () => find("dialog").open || showDialog(make("img", { src: picture.src, alt: picture.alt }));
  }
  return element;
}

export const key = (name) => make("kbd", {}, name);
export const heading = (text) => make("h2", {}, text);
export const notice = (text) => make("p", { class: "notice" }, text);
export const points = (value) => String(Math.round(value * 100) / 100);

export function say(text, isError = false) {
  find("#message").textContent = text;
  find("#message").className = isError ? "error" : "";
}

// Null for an empty box. A decimal comma is as good as a point.
export function numberIn(text) {
  const typed = text.trim().replace(",", ".");
  if (typed && !/^-?\d*\.?\d+$/.test(typed)) throw new Error(`“${text}” is not a number.`);
  return typed ? Number(typed) : null;
}

export function cellView(cell) {
  const theirs = make("div", {}, heading("Saved by the student"), make("pre", {}, cell.theirs || "Nothing"));
  const ours = make("div", {}, heading("As it ran here"), inert("div", {}, cell.ours || "<pre>Nothing</pre>"));
  return make("div", { class: cell.is_students ? "cell own" : "cell" },
    cell.is_code ? inert("pre", { class: "code" }, cell.html) : inert("div", {}, cell.html),
    (cell.ours || cell.theirs) && make("div", { class: "outputs" }, theirs, ours));
}

export function showDialog(...children) {
  find("dialog").replaceChildren(...children);
  find("dialog").oncancel = closeDialog;
  find("dialog").showModal();
}

// Emptied too, or its box would keep the focus until the next frame and take a quick typist's key.
export function closeDialog() {
  find("dialog").close();
  find("dialog").replaceChildren();
}
