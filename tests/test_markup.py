"""What JupyterLab shows of a Markdown cell, the pages show too."""

import re

import pytest
from bs4 import BeautifulSoup

from autograders.engine.notebook.markup import from_html, from_markdown
from autograders.engine.notebook.pictures import as_attachments

ONE, TWO = "data:image/png;base64,AAAA", "data:image/jpeg;base64,BBBB"


def drawn(text, pictures=None):
    return BeautifulSoup(from_markdown(text, pictures), "html.parser")


def signs(element):
    """What a reader sees, spaces and invisible operators apart."""
    return re.sub(r"[\s\u2061-\u2064]", "", element.get_text())


@pytest.mark.parametrize(
    ("text", "shape", "shown"),
    [
        (r"\begin{align} a &= b \\ &= c \end{align}", "mtr + mtr", "a=b=c"),
        (r"$$\begin{aligned} a &= b \\ &= c \end{aligned}$$", "mtr + mtr", "a=b=c"),
        (r"\begin{equation}\begin{split} a \\ b \end{split}\end{equation}", "mtr + mtr", "ab"),
        (r"\begin{eqnarray} a &=& b \label{x} \end{eqnarray}", "mtd + mtd + mtd", "a=b"),
        (r"$$a \\ b \tag{1}$$", "mtr + mtr", "ab(1)"),
        (r"$$\arg\min_\lambda L$$", "munder", "argminλL"),
        (r"$\text{val\_loss}$", "mtext", "val_loss"),
        (r"$\text{val_loss of $x$, 95%}$", "mi", "val_lossofx,95%"),
        ("$94% of 500$", "mn", "94%of500"),
        (r"$\binom{9}{2}$", "mfrac[linethickness='0']", "(92)"),
        (r"$\begin{cases} 1 & \mbox{se não} \end{cases}$", "mtable", "{1senão"),
        (r"$\newcommand{\R}{\mathbf{w}}$ $\R^2$", "msup", "𝐰2"),
        (r"$\DeclareMathOperator*{\best}{best} \best_w$", "munder, msub", "bestw"),
        (r"\\(a_1\\) \\[b_2\\]", "math[display] msub", "a1b2"),
        ("so\n$$\na\n- b\n=\nc\n$$", "p > math[display]", "soa−b=c"),
        ("> $$\n> a^2\n> $$", "blockquote msup", "a2"),
        ("| n |\n|---|\n| $|w|^2$ |", "td msup", "n|w|2"),
        ("**$a*b$ and $c*d$**", "strong math", "a∗bandc∗d"),
        ("<center>$a<b$</center>", "center math", "a<b"),
    ],
)
def test_a_formula_is_drawn(text, shape, shown):
    page = drawn(text)
    assert page.select(shape) and signs(page) == shown


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("`$a` and `$b`", "$a and $b"),
        ("```\n$a$\n```", "$a$"),
        ("    $a<b$", "$a<b$"),
        (r"R\$ 5 or R\$ 6", "R$ 5 or R$ 6"),
        (r"\\$4 or \\$5", "$4 or $5"),
        ("$5\n\n$6", "$5\n$6"),
        (r"$\nosuch{x}$", r"$\nosuch{x}$"),
        (r"$\def\a{\a\a}\a$", r"$\def\a{\a\a}\a$"),
        ("loss<tol and acc>0.9", "loss<tol and acc>0.9"),
        ("<script>run()</script>", "<script>run()</script>"),
    ],
)
def test_what_is_not_drawn_stays_as_it_was_typed(text, shown):
    page = drawn(text)
    assert not page.select("math, script") and page.get_text().strip() == shown


def test_typed_html_keeps_its_looks_and_loses_its_powers():
    page = drawn(
        '<font color="red" onclick="run()">a</font><br><!-- note --><span style="color: blue; '
        'position: fixed; background: url(//far)">b</span> <a href="javascript:run()">c</a>'
    )
    assert page.font.attrs == {"color": "red"} and page.span.attrs == {"style": "color:blue"}
    assert page.br and not page.a.has_attr("href") and signs(page) == "abc"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("image.png", "![a](attachment:image.png) ![b](attachment:image.png)"),
        (
            "image.png",
            "<img src=\"attachment:image.png\" width=9> <img src='attachment:image.png'>",
        ),
        ("gráfico (1).png", "![a](attachment:gr%C3%A1fico%20(1).png) " * 2),
        ("image.png", f"![a]({ONE}) ![b][again]\n\n[again]: {ONE}"),
    ],
)
def test_a_picture_is_shown_each_time_it_is_named(name, text):
    page = drawn(*as_attachments(text, {name: ONE, "image": TWO}))
    assert [image["src"] for image in page.select("img")] == [ONE, ONE]


def test_a_large_picture_takes_no_room_from_the_text():
    large = ONE + "A" * 400_000
    page = drawn(f"![a]({large})\n\n*The answer.*")
    assert page.img["src"] == large and page.em.string == "The answer."
    assert large in from_html(f'<img src="{large}">')
    assert len(from_markdown("![a](attachment:a) " * 2000, {"a": large})) < 16_000_000


def test_a_picture_from_elsewhere_is_never_fetched():
    page = drawn('![far](https://example.org/a.png) ![mine](plot.png) <img src="//example.org/b">')
    assert page.a["href"] == "https://example.org/a.png" and page.select("img[alt=mine]")
    assert not page.select("[src]")
