"""Whether the runs that are graded would come out the same on another processor.

Processors round sums differently. So each run is made again with its learning rate changed in the
last binary place, which disturbs it about as much.
"""

import math
from collections.abc import Iterable
from dataclasses import replace

from autograders.engine.execution.store import RunStore
from course_lib import Run, Settings

NOTICEABLE = 1e-4  # in a loss or an accuracy


def stability_warnings(graded_runs: Iterable[Settings], store: RunStore) -> list[str]:
    warnings = []
    for settings in graded_runs:
        disturbed = replace(settings, lr=math.nextafter(settings.lr, 1))
        ours, theirs = _figures(store.run(settings)), _figures(store.run(disturbed))
        differing = [name for name in ours if abs(ours[name] - theirs[name]) > NOTICEABLE]
        if differing:
            name = differing[0]
            warnings.append(
                f"`{settings}` depends on the processor: rounding alone moves `{name}` from "
                f"{ours[name]:.4g} to {theirs[name]:.4g}. A student who types in what their own "
                "computer shows may lose points, so prefer another value."
            )
    return warnings


def _figures(run: Run) -> dict[str, float]:
    return {
        f"{at}.{name}": getattr(getattr(run, at), name)
        for at in ("best", "last")
        for name in ("val_acc", "val_loss", "epoch")
    }
