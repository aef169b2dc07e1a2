"""States each criterion in the notebook, so that its points and title are written only once."""

from autograders.checks.criteria import Criterion
from autograders.engine.assignment import SpecCell
from course_lib.language import _


def with_rules(cells: list[SpecCell], criteria: list[Criterion]) -> tuple[SpecCell, ...]:
    def lines_for(step: str | None) -> list[str]:
        return [_rule(_(c.title), c.points) for c in criteria if c.step == step]

    result = []
    for cell in cells:
        lines = lines_for(cell.id)
        if cell.role == "written":
            lines.append(_rule(_("{title} (marked by a TA)", title=cell.title), cell.points))
        if lines:
            result.append(_rules_cell(cell.id, _("Graded in this step:"), lines))
        result.append(cell)
    total = sum(criterion.points for criterion in criteria) + sum(cell.points for cell in cells)
    heading = _("This assignment is worth {n:g} points. Each step lists its own.", n=total)
    if lines := lines_for(None):
        heading += " " + _("Over the whole notebook:")
    result.insert(1, _rules_cell("total", heading, lines))
    return tuple(result)


def _rule(title: str, points: float) -> str:
    return f"- **{_('1 point') if points == 1 else _('{n:g} points', n=points)}**: {title}"


def _rules_cell(step: str, heading: str, lines: list[str]) -> SpecCell:
    text = "\n".join(f"> {line}".rstrip() for line in [heading, "", *lines]).rstrip(">\n")
    return SpecCell(f"rules-{step}", "markdown", "rules", text)
