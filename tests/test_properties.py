"""For any valid choice, honest answers pass, and one corrupted answer fails its own criterion.

The honest answers are worked out here, from the rules, with no help from `reference_solution`.
"""

import re
from decimal import ROUND_HALF_UP, Decimal

import pytest
from helpers import A2, A3, A4, A5, StoredLab
from hypothesis import assume, given
from hypothesis import strategies as st

from autograders.checks import figures_in
from course_lib import Settings
from course_lib.forms.typed_numbers import TypedNumber

metrics = st.sampled_from(["val_loss", "val_acc"])
LAMS = [0.003, 0.006, 0.01, 0.02]


class Student:
    def __init__(self, kit, cache, assignment):
        self.lab, self.kit, self.assignment = StoredLab(cache), kit, assignment

    def train(self, **settings):
        return self.lab.train(Settings(**{"patience": 20, **settings}))

    def failures(self, answers, **written):
        verdicts = self.kit.checked(self.assignment, answers, self.lab, **written).verdicts
        return {v.name.removeprefix("test_"): v.message for v in verdicts if v.status != "passed"}

    def prove(self, data, answers, corruptions, **written):
        assert self.failures(answers, **written) == {}
        options = [(name, *rest) for name, rest in corruptions.items() if rest[1]]
        name, criterion, wrong_values = data.draw(st.sampled_from(options))
        wrong = data.draw(st.sampled_from(wrong_values))
        failures = self.failures(answers | {name: wrong}, **written)
        assert list(failures) == [criterion]
        if type(answers[name]) is float:
            told = re.sub(
                r"`\w+ = [^`]*`", "", failures[criterion], count=1
            )  # less their own answer
            stated = [figure for figure in figures_in(told) if figure.states(answers[name])]
            assert stated == [], f"it gives the answer away: {told}"


def ranked(runs, metric, at="best"):
    """(the winners, the rest)"""
    scores = {key: getattr(getattr(run, at), metric) for key, run in runs.items()}
    top = (min if metric == "val_loss" else max)(scores.values())
    return [k for k in scores if scores[k] == top], [k for k in scores if scores[k] != top]


@given(metric=metrics, data=st.data())
def test_l2_sweep(kit, cache, metric, data):
    student = Student(kit, cache, A2)
    runs = {lam: student.train(lam=lam) for lam in data.draw(st.permutations(LAMS))}
    full = {lam: student.train(lam=lam, patience=None) for lam in LAMS}
    [best], others = ranked(runs, metric)
    margin = min(
        abs(getattr(runs[best].best, metric) - getattr(runs[lam].best, metric)) for lam in others
    )
    tied, rest = ranked(full, metric, "last")
    no_stop = data.draw(st.sampled_from(tied))
    answers = {"metric": metric, "best_lam": best, "margin": margin}
    answers |= {"best_lam_no_stop": no_stop, "choice_changed": best != no_stop}
    corruptions = {
        "metric": ("metric", ["test_acc", None]),
        "best_lam": ("best_lam", others),
        "margin": ("margin", [-margin, 2 * margin, margin + 0.001, 0]),
        "best_lam_no_stop": ("best_lam_no_stop", rest),
        "choice_changed": ("choice_changed", [best == no_stop]),
    }
    student.prove(data, answers, corruptions)


def sides(below, inside, above):
    return st.tuples(*map(st.sampled_from, (below, inside, above))).flatmap(st.permutations)


@given(
    metric=metrics,
    lams=sides([0.0005, 0.001], [0.002, 0.003], [0.006, 0.01]),
    p_drops=sides([0.05], [0.1, 0.12], [0.2, 0.3]),
    data=st.data(),
)
def test_grid(kit, cache, metric, lams, p_drops, data):
    student = Student(kit, cache, A3)
    [lam_alone], other_lams = ranked({lam: student.train(lam=lam) for lam in LAMS}, metric)
    [p_alone], other_ps = ranked({p: student.train(p_drop=p) for p in (0.1, 0.2, 0.3, 0.5)}, metric)
    grid = {(lam, p): student.train(lam=lam, p_drop=p) for lam in lams for p in p_drops}
    tied, other_cells = ranked(grid, metric)
    best_lam, best_p = data.draw(st.sampled_from(tied))
    tied, others = ranked({lam: student.train(lam=lam) for lam in lams}, metric)
    alone = data.draw(st.sampled_from(tied))
    answers = {"metric": metric, "lam_alone": lam_alone, "p_alone": p_alone, "lams": list(lams)}
    answers |= {"p_drops": list(p_drops), "best_lam": best_lam, "best_p": best_p}
    answers |= {"best_lam_no_dropout": alone, "interaction": alone != best_lam}
    corruptions = {
        "lam_alone": ("lam_alone", other_lams),
        "p_alone": ("p_alone", other_ps),
        "best_lam": ("best_cell", [lam for lam, p in other_cells if p == best_p]),
        "best_p": ("best_cell", [p for lam, p in other_cells if lam == best_lam]),
        "best_lam_no_dropout": ("best_lam_no_dropout", others),
        "interaction": ("interaction", [alone == best_lam]),
    }
    student.prove(data, answers, corruptions)


SWEEPS = {  # (values that span the range, values to choose among)
    "lam": ([0.02, 0.04, 0.1], [0.0001, 0.0002, 0.01, 0.025, 0.026, 0.03, 0.05]),
    "p_drop": ([0.4, 0.5, 0.6], [0.1, 0.3, 0.42, 0.45, 0.46, 0.48]),
    "eps": ([0.9, 0.97, 0.99], [0.1, 0.95]),
    "rotation": ([30, 60, 90], [12, 45]),
    "patience": ([1, 0], [2, 3, 5, 10]),
}


@given(technique=st.sampled_from(list(SWEEPS)), data=st.data())
def test_breaking_point(kit, cache, technique, data):
    student = Student(kit, cache, A4)
    values = {*SWEEPS[technique][0], *data.draw(st.sets(st.sampled_from(SWEEPS[technique][1])))}
    values = sorted(values, reverse=technique == "patience")
    line = student.train().best.val_acc
    runs = [student.train(aug=technique == "rotation", **{technique: value}) for value in values]
    edge = max(i for i, run in enumerate(runs) if run.best.val_acc >= line)
    answers = {
        "technique": technique,
        "last_safe": values[edge],
        "breaking_value": values[edge + 1],
    }
    assert student.failures(answers) == {}
    for other in set(values) - {values[edge + 1]}:
        assert {"breaking_value", "neighbours"} & set(
            student.failures(answers | {"breaking_value": other})
        )
    for other in set(values) - {values[edge]}:
        assert set(student.failures(answers | {"last_safe": other})) & {"last_safe", "neighbours"}


recipes = st.tuples(st.sampled_from([0, 0.001, 0.003, 0.05]), st.sampled_from([0, 0.1, 0.2]))


@given(
    metric=metrics, chosen=st.lists(recipes, min_size=3, max_size=5, unique=True), data=st.data()
)
def test_honest_test(kit, cache, metric, chosen, data):
    student = Student(kit, cache, A5)
    runs = {pair: student.train(lam=pair[0], p_drop=pair[1]) for pair in chosen}
    tied, others = ranked(runs, metric)
    assume(others)
    final = runs[data.draw(st.sampled_from(tied))]
    accuracy = student.lab.measure_test(final).accuracy
    answers = {"metric": metric, "candidates": list(runs.values()), "final_run": final}
    corruptions = {
        "candidates": ("candidates", [[final, runs[others[0]]]]),
        "metric": ("final_run", ["test_acc"]),
        "test_acc": ("test_acc", [accuracy - 0.012, 1 - accuracy]),
    }
    sentence = data.draw(st.sampled_from([f"{accuracy:.1%}".replace(".", ","), f"{accuracy:.3f}"]))
    student.prove(data, answers | {"test_acc": accuracy}, corruptions, report=f"{sentence}, n=500.")


@pytest.mark.parametrize("scale", [1, 100])
def test_every_correct_rounding_counts_and_the_next_figure_does_not(scale):
    for correct in range(300, 401):
        for decimals in range(2, 5):
            step = Decimal(10) ** -decimals
            rounded = (Decimal(correct) / 400).quantize(step, ROUND_HALF_UP)
            assert TypedNumber.of(float(rounded * scale)).states(correct / 400)
        assert not TypedNumber.of(scale * (correct / 400 + 0.0125)).states(correct / 400)
