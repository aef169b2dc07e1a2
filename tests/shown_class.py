"""A generated class whose work has something for every page to show. It is graded once a run."""

import base64
import io
import shutil

import numpy as np
import pytest
from filelock import FileLock
from helpers import A1, A3, A4, A5, Notebook
from PIL import Image

ATTACK = '<img src=x onerror="window.ran=1"><script>window.ran=1</script>'
HOSTILE_ID = "<img src=x onerror=window.ran=1>"
HOSTILE_MARKDOWN = f"""
{ATTACK} [link](javascript:window.ran=1) ![far](http://127.0.0.1:9/pixel.png)

$\\href{{javascript:window.ran=1}}{{x}} \\text{{{ATTACK}}}$ and $\\frac{{a}}{{b}}$
<span style="position: fixed; background: url(http://127.0.0.1:9/pixel.png)">over</span>
"""
HOSTILE_OUTPUTS = f"""
from IPython.display import HTML, SVG, Javascript, Markdown
attack = {ATTACK!r}
print(attack)
display(HTML(attack + "<style>body {{display: none}}</style><a id=explanation>"), Markdown(attack))
display(Javascript("window.ran=1"))
display(SVG('<svg xmlns="http://www.w3.org/2000/svg" onload="top.ran=1"/>'))
display({{"image/png": 'x" onerror="window.ran=1', "text/plain": attack}}, raw=True)
interaction = attack[:58]
raise ValueError(attack)
"""
FORMULAS = r"""The best $\lambda$ fell, as $\text{val\_loss}$ shows among the $\binom{9}{2}$ pairs:
\begin{align}
\lambda^* &= \arg\min_\lambda \text{val_loss}(\lambda) \\
&= 10^{-3}
\end{align}
$$
\begin{aligned} J(w) &= L(w)
+ \frac{\lambda}{2} \sum_i \lVert w_i \rVert^2 \end{aligned}
$$
So <b>both</b> <span style="color: red">regularize</span>."""
WIDE_TABLE = "for row in range(3): print(*(f'{row * n:12.4f}' for n in range(9)))"
# Each picture is known by its width.
PASTED, FIRST, SECOND, BESIDE_THE_SOURCE = 160, 30, 40, 50


def picture(width):
    """Noise, which no compression makes small."""
    pixels = np.random.default_rng(0).integers(256, size=(width * 2 // 3, width, 3), dtype=np.uint8)
    Image.fromarray(pixels).save(file := io.BytesIO(), "png")
    return file.getvalue()


def encoded(width):
    return base64.b64encode(picture(width)).decode()


def as_colab_saves(notebook):
    """Ids move into the metadata, and a pasted picture goes into the text."""
    pasted = f"![image.png](data:image/png;base64,{encoded(PASTED)})"
    notebook.add(pasted, after="rules-explanation", kind="markdown")
    notebook.write("explanation", FORMULAS).add(WIDE_TABLE, after="grid")
    for cell in notebook["cells"]:
        cell["metadata"]["id"] = cell.pop("id")
        cell["source"] = "".join(cell["source"]).splitlines(keepends=True)
    return Notebook(notebook, nbformat_minor=0, metadata={"colab": {"provenance": []}})


def as_vs_code_saves(notebook):
    """Each cell's first picture is called image.png. Windows ends the lines."""
    text = "Before: ![image.png](attachment:image.png)\r\n\r\nAgain: ![b](attachment:image.png)"
    notebook.write("explanation", text)
    notebook.add('With dropout: <img src="attachment:image.png">', "explanation", "markdown")
    added = notebook["cells"][notebook["cells"].index(notebook.cell("explanation")) + 1]
    notebook.cell("explanation")["attachments"] = {"image.png": {"image/png": encoded(FIRST)}}
    added["attachments"] = {"image.png": {"image/png": encoded(SECOND)}}
    return notebook


def hostile(folder):
    notebook = folder.worked(A3).write("explanation", HOSTILE_MARKDOWN)
    return notebook.append_to("interaction", HOSTILE_OUTPUTS)


def hand_in(folder):
    (folder.path / "source" / A3 / "a plot.png").write_bytes(picture(BESIDE_THE_SOURCE))
    folder.add_cell(A3, "![The grid](a%20plot.png)", kind="markdown")
    folder.submit("colab", A3, as_colab_saves(folder.worked(A3)))
    folder.submit("vscode", A3, as_vs_code_saves(folder.worked(A3)))
    folder.submit("blocked", A3, folder.worked(A3).write("grid", "").write("explanation", ""))
    for student in (HOSTILE_ID, "twin"):
        folder.submit(student, A3, hostile(folder), name=f"{HOSTILE_ID}.ipynb")
    folder.submit("twin", A4, folder.worked(A4))
    folder.submit("colab", A1, folder.worked(A1))
    folder.submit("vscode", A1, folder.worked(A1).append_to("last", "val_acc = run.best.val_acc"))
    folder.submit("twin", A1, b"")
    folder.submit("blocked", A5, folder.blank(A5))


def copy_graded(folder, cache, name, hand_in):
    """The first test to ask, in any process, grades the class. The others get a copy."""
    graded = cache.with_name(name)
    with FileLock(cache.with_name(f"{name}.lock")):
        if graded.exists():
            shutil.copytree(graded, folder.path, dirs_exist_ok=True)
        else:
            folder.configure('c.Regkit.timezone = "America/Sao_Paulo"')
            hand_in(folder)
            folder.regkit("grade", "--jobs", 1, code=1)
            shutil.copytree(folder.path, graded)
    vars(folder).pop("course", None)
    return folder


@pytest.fixture
def shown(folder, cache):
    return copy_graded(folder, cache, "shown class", hand_in)
