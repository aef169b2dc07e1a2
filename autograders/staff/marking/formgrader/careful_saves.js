// The formgrader saves only what a TA has changed, as it was meant, and over nobody else's mark.
(function () {
  const FIELDS = ["manual_score", "extra_credit", "manual_comment"];
  let saving = Promise.resolve();
  let hasFailed = false;

  // A number box drops a decimal comma, and 0,5 would become 5.
  for (const box of document.querySelectorAll("input.score, input.extra-credit")) {
    box.type = "text";
    box.inputMode = "decimal";
    box.addEventListener("input", () => box.setCustomValidity(""));
    box.addEventListener("change", (event) => {
      box.value = box.value.trim().replace(",", ".");
      const grade = formgrader.grades.findWhere({ name: box.id });
      const most = grade ? grade.get("max_score") : Infinity;
      if (box.value && !(/^\d*\.?\d+$/.test(box.value) && Number(box.value) <= most)) {
        box.setCustomValidity(grade ? `Not saved: give 0 to ${most}.` : "Not saved: give a number.");
      }
      const wrong = box.parentElement.parentElement.querySelector(":invalid");
      if (wrong) {
        event.stopPropagation();
        wrong.reportValidity();
      }
    });
  }

  // Its own version saves the box under the cursor, changed or not, before it moves on.
  FormGrader.prototype.save = async function (moveOn) {
    hasFailed = false;
    document.activeElement.blur();
    await saving;
    const wrong = document.querySelector("input:invalid");
    if (wrong) wrong.reportValidity();
    else if (!hasFailed) moveOn();
  };

  const summary = (stored) => FIELDS.map((field) => stored[field] ?? "").join(" ").trim();

  for (const Model of [Grade, Comment]) {
    Model.prototype.parse = function (stored) {
      this.seen = summary(stored);
      return stored;
    };
    Model.prototype.sync = function (method, model, options) {
      const typed = model.toJSON();
      saving = saving
        .then(async () => {
          const stored = await $.ajax({ url: model.url(), dataType: "json", cache: false });
          const question = `This was changed to “${summary(stored)}” since you opened the page. Replace that?`;
          if (summary(stored) === model.seen || confirm(question)) {
            await Backbone.sync(method, model, { ...options, attrs: typed });
          } else {
            model.set(model.parse(stored));
            hasFailed = true;
          }
        })
        .catch(() => {
          hasFailed = true;
          alert("Not saved. Check the connection, and enter it again.");
        });
    };
  }
})();
