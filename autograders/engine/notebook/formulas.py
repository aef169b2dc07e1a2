"""Formulas in Markdown, found where JupyterLab finds them and drawn as MathML.

They are taken out before the Markdown is read, or a line such as `- b` in one would begin a list.
"""

import re
from html import escape

from math_core import LatexError, LatexToMathML

_ON = r"(?!\n[ \t]*\n)"  # a formula does not go on past a blank line
FORMULA = re.compile(
    rf"""
      ^[ ]*(?P<fence>```+|~~~+) [^`\n]* \n .*? (?: ^[ ]*(?P=fence) | \Z )  # code holds none
    | (?P<ticks>`++) [^\n]+? (?P=ticks)
    | \$\$ (?P<display> (?:{_ON}.){{1,5000}}? ) \$\$
    | \\\\\[ (?P<bracketed> (?:{_ON}.){{1,5000}}? ) \\\\\]
    | (?P<environment> \\begin\{{(?P<name>[a-zA-Z]+\*?)\}}
        (?:{_ON}.){{0,5000}}? \\end\{{(?P=name)\}} )
    | \$ (?P<inline> (?: \\text\{{[^{{}}]*\}} | \\. | {_ON}[^$] ){{1,5000}}+ ) \$
    | \\\\\( (?P<parenthesised> (?:{_ON}.){{1,5000}}? ) \\\\\)
    | (?P<dollar> \\\\\$ )  # Jupyter's own way to write one
    | \\[\\$`]  # and an escaped sign begins none
    """,
    re.VERBOSE | re.MULTILINE | re.DOTALL,
)
START, END = "\ue000", "\ue001"  # private-use characters, which mean nothing in Markdown
PLACEHOLDER = re.compile(rf"{START}(\d+){END}")
CODE_TAG_OR_PLACEHOLDER = re.compile(rf"<code\b.*?</code>|<[^<>]*>|{START}(\d+){END}", re.DOTALL)

# JupyterLab and Colab draw with MathJax, which takes more than LaTeX and the converter do.
SIZES = ("tiny", "small", "normalsize", "large", "Large", "LARGE", "huge", "Huge")
MACROS = {
    "mbox": r"\text{#1}",
    "hbox": r"\text{#1}",
    "substack": r"\begin{matrix}#1\end{matrix}",
    **dict.fromkeys(SIZES, "{}"),
}
REWRITES = {
    r"(?<=\d)( ?)%": r"\1\\%",  # a percentage, and not a comment that hides the rest
    r"\{(align|equation|gather|multline)\}": r"{\1*}",  # it numbers none of them
    r"\{split\}": "{aligned}",
    r"\\begin\{eqnarray\*?\}": r"\\begin{array}{rcl}",
    r"\\end\{eqnarray\*?\}": r"\\end{array}",
    r"\\tag\{([^{}]*)\}": r"\\qquad\\text{(\1)}",
    r"\\label\{[^{}]*\}|\\nonumber|\\notag": "",
    r"\\(?:re)?newcommand\{?(\\[a-zA-Z]+)\}?(?=\{)": r"\\def\1",  # even over one that exists
    r"\\DeclareMathOperator(\*?)\{(\\[a-zA-Z]+)\}(\{[^{}]*\})": r"\\def\2{\\operatorname\1\3}",
}
TEXT = re.compile(r"(\\(?:text(?:tt|bf|it|rm|sf)?|[mh]box))\{([^{}]*)\}")


class Formulas:
    """Those of one text. A macro that one defines holds in the ones after it."""

    def __init__(self) -> None:
        self.found: list[re.Match[str]] = []

    def take_out(self, markdown: str) -> str:
        return FORMULA.sub(self._placeholder, markdown.replace(START, ""))

    def put_back(self, html: str) -> str:
        if not self.found:
            return html
        converter = LatexToMathML(macros=MACROS, global_group=True, allow_unreliable_rendering=True)
        drawn = [_drawn(formula, converter) for formula in self.found]
        # Markdown turns `&#xe000;` into a placeholder of the student's own making.
        by_number = {str(number): mathml for number, mathml in enumerate(drawn)}
        as_typed = {str(number): escape(found[0]) for number, found in enumerate(self.found)}

        def restored(found: re.Match[str]) -> str:
            if found[1]:
                return by_number.get(found[1], "")
            return PLACEHOLDER.sub(lambda inside: as_typed.get(inside[1], ""), found[0])

        return CODE_TAG_OR_PLACEHOLDER.sub(restored, html)

    def _placeholder(self, found: re.Match[str]) -> str:
        if found["dollar"]:
            return r"\$"
        if not _latex(found):
            return found[0]
        self.found.append(found)
        return f"{START}{len(self.found) - 1}{END}"


def _latex(found: re.Match[str]) -> str:
    groups = found.group("display", "bracketed", "environment", "inline", "parenthesised")
    return "".join(filter(None, groups))


def _drawn(found: re.Match[str], converter: LatexToMathML) -> str:
    """What cannot be drawn is shown as it was typed, and never as some other formula."""
    latex = re.sub(r"\n(?: *>)+", "\n", _latex(found))  # in a quotation
    latex = TEXT.sub(_strict_text, latex)
    for pattern, replacement in REWRITES.items():
        latex = re.sub(pattern, replacement, latex)
    is_inline = bool(found["inline"] or found["parenthesised"])
    if not is_inline and r"\\" in latex and r"\begin" not in latex:
        latex = rf"\begin{{gather*}}{latex}\end{{gather*}}"
    try:
        return converter.convert_with_global_state(latex, displaystyle=not is_inline)
    except LatexError:
        return f"<code>{escape(found[0])}</code>"


def _strict_text(found: re.Match[str]) -> str:
    r"""`\text{val_loss of $x$}` as `\text{val\_loss of }x\text{}`."""
    command, parts = found[1], re.split(r"(?<!\\)\$", found[2])
    for position in range(0, len(parts), 2):
        escaped = re.sub(r"(?<!\\)([_%&#])", r"\\\1", parts[position])
        parts[position] = f"{command}{{{escaped}}}"
    return "".join(parts)
