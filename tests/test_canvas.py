"""`regkit canvas`, against the stand-in in `canvas_server.py`."""

import copy
import io
import logging
import shutil
import sys

import pytest
from canvas_server import TEST_STUDENT, TOKEN, Canvas
from helpers import A1, Folder

ON_TIME, A_DAY_LATE, A_WEEK_LATE = (f"2027-03-{day}T12:00:00Z" for day in (10, 11, 17))
PUSH = ("canvas", "push", A1, "--yes")
SCORES = {1: 10, 2: 7.5, 3: 7.5, 4: 9, 5: 10, 6: None, 7: None, TEST_STUDENT: None}


@pytest.fixture(scope="module")
def pulled(tmp_path_factory, cache):
    canvas = Canvas()
    folder = Folder(tmp_path_factory.mktemp("canvas") / "course", cache, timezone="UTC")
    right = bytes(folder.worked(A1))
    wrong = bytes(folder.worked(A1).append_to("last", "val_acc = 0.5"))
    canvas.enrol(1, "s1", "Sample Resent")
    canvas.enrol(2, "s2", "Sample Member", group=8)
    canvas.enrol(3, "s3", "Sample Groupmate", group=8)
    canvas.enrol(4, "s4", "Sample Late")
    canvas.enrol(5, "s5", "Sample Extended", due="2027-03-20T00:00:00Z")
    canvas.enrol(6, "s6", "Sample Link")
    canvas.enrol(7, "s7", "Sample Absent")
    for user, time, data in (
        (1, ON_TIME, right), (1, A_WEEK_LATE, right), (3, ON_TIME, wrong), (4, A_DAY_LATE, right),
        (5, A_WEEK_LATE, right), (6, ON_TIME, None), (TEST_STUDENT, ON_TIME, right),
    ):  # fmt: skip
        canvas.hand_in(user, time, data)
    canvas.faults += [("GET", "submissions", 429), ("GET", "users", 403), ("GET", "download", 503)]
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CANVAS_TOKEN", TOKEN)
        patch.setenv("no_proxy", "127.0.0.1")
        folder.regkit("due", A1, "2027-03-11 02:59")
        printed = folder.regkit("canvas", "pull", A1, "--url", canvas.url)
        folder.regkit("grade", "--jobs", 1)
        yield folder.path, canvas, copy.deepcopy(state(canvas)), printed
    canvas.close()


@pytest.fixture
def canvas(pulled, folder):
    path, canvas, before, _printed = pulled
    shutil.copytree(path, folder.path, dirs_exist_ok=True)
    vars(canvas).update(copy.deepcopy(before), faults=[])
    canvas.lists_continue_at = canvas.site.url
    canvas.site.requests.clear()
    return canvas


def state(canvas):
    return {name: vars(canvas)[name] for name in ("submissions", "groups", "users", "assignment")}


def pulled_again(folder):
    folder.regkit("canvas", "pull", A1)
    folder.regkit("grade", "--jobs", 1)
    return {student: grade for (student, name), grade in folder.grades().items() if name == A1}


def scores(canvas):
    return {user: submission["score"] for user, submission in canvas.submissions.items()}


def comments(canvas):
    return [
        len(each["submission_comments"]) for each in canvas.submissions.values() if each["score"]
    ]


def writes(canvas):
    return [request for request in canvas.site.requests if request[0] != "GET"]


def test_a_week_from_pull_to_push(pulled, canvas, folder, caplog):
    caplog.set_level(logging.DEBUG)
    assert "not placed: Sample Link" in pulled[3] and "missing: s7" in pulled[3]
    folder.regkit("canvas", "pull", A1)
    assert not [request for request in canvas.site.requests if "download" in request[1]]
    assert {student for student, _name in folder.grades()} == {f"s{n}" for n in range(1, 8)}

    assert "s4 Sample Late: no grade -> 9" in folder.regkit(*PUSH)
    assert (scores(canvas), comments(canvas)) == (SCORES, [1] * 5)
    assert canvas.submissions[4]["late_policy_status"] == "none"
    for user in range(1, 6):
        [comment] = canvas.submissions[user]["submission_comments"]
        page = canvas.files[comment["attachments"][0]["id"]][1].decode()
        assert [n for n in range(1, 8) if f"· s{n}<" in page] == [user]
    text = canvas.submissions[3]["submission_comments"][0]["comment"]
    assert "Score: 15 of 20" in text and "your group" in text and "val_acc" in text

    canvas.site.requests.clear()
    assert "Sent 0" in folder.regkit(*PUSH) and not writes(canvas)
    assert {token for _method, _path, token in canvas.store.requests} == {None}
    stored = [path.read_bytes() for path in folder.path.rglob("*") if path.is_file()]
    assert not [data for data in stored if TOKEN.encode() in data]
    assert "Request: PUT" in caplog.text and TOKEN[-4:] not in caplog.text


@pytest.mark.parametrize(("answer", "code"), [("n\n", 1), ("", 1), ("y\n", 0)])
def test_push_waits_for_a_yes(canvas, folder, monkeypatch, answer, code):
    monkeypatch.setattr(sys, "stdin", io.StringIO(answer))
    assert "s1 Sample Resent: no grade -> 10" in folder.regkit(*PUSH[:3], code=code)
    assert bool(writes(canvas)) == (code == 0)


def test_push_resumes_after_each_failure_and_never_posts_twice(canvas, folder):
    canvas.faults += [
        ("PUT", "/1", 429),
        ("PUT", "/2", "unheard"),
        ("POST", "4/comments/files", 500),
    ]
    canvas.faults += [("PUT", "/5", "silence")]
    for options in ([], [], ["--timeout", 2]):
        assert "run the command again" in folder.regkit(*PUSH, *options, code=2)
    folder.regkit(*PUSH)
    assert (scores(canvas), comments(canvas)) == (SCORES, [1] * 5)


def test_a_grade_from_someone_else_stays_and_our_own_is_updated(canvas, folder):
    canvas.grade(4, 3)
    assert "s4 Sample Late: Canvas has 3" in folder.regkit(*PUSH, code=1)
    canvas.grade(5, 2)
    for student in ("s2", "s5"):
        folder.mark(student, A1, "test_sealed", 1)
    folder.regkit(*PUSH, code=1)
    assert scores(canvas) == SCORES | {2: 7, 3: 7, 4: 3, 5: 2}
    folder.regkit(*PUSH, "--overwrite", "s4", "--overwrite", "s5")
    assert scores(canvas) == SCORES | {2: 7, 3: 7, 5: 9.5}


def test_a_grade_changed_while_the_question_is_open_stays(canvas, folder, monkeypatch):
    class Keyboard(io.StringIO):
        def readline(self):
            canvas.grade(1, 4)
            return "y\n"

    monkeypatch.setattr(sys, "stdin", Keyboard())
    folder.regkit(*PUSH[:3], code=1)
    assert scores(canvas) == SCORES | {1: 4}


def test_work_that_was_not_pulled_is_not_graded_as_the_old(canvas, folder):
    canvas.hand_in(2, ON_TIME, b"{}")
    assert "was not pulled" in folder.regkit(*PUSH, code=1)
    assert scores(canvas) == SCORES | {2: None, 3: None}


def test_a_student_who_changes_group_takes_no_grade_along_and_leaves_the_marks(canvas, folder):
    folder.mark("s2", A1, "test_val_acc", 5)  # under whom the work of s2 and s3 is filed
    canvas.groups |= {2: 9, 7: 9}
    canvas.hand_in(7, A_DAY_LATE, bytes(folder.blank(A1)))
    grades = pulled_again(folder)
    assert grades["s3"] == (20, "graded") and grades["s2"][1] == grades["s7"][1] == "review"
    assert "handed in by s2, s3" in folder.regkit("attempts", A1, "s7")
    folder.regkit("attempts", A1, "s7", "--use", 2)
    assert pulled_again(folder)["s7"] == (0, "needs_marking")  # that mark was for another file
    canvas.hand_in(7, A_WEEK_LATE, bytes(folder.worked(A1)))
    assert pulled_again(folder)["s7"] == (0, "review")


def test_a_group_goes_on_when_the_member_with_its_file_leaves_the_course(canvas, folder):
    del canvas.users[1], canvas.submissions[2], canvas.groups[2]
    canvas.hand_in(3, "2027-03-10T13:00:00Z", bytes(folder.worked(A1).append_to("last", "# New")))
    assert pulled_again(folder)["s3"] == (20, "graded")


def test_a_time_that_left_with_a_member_does_not_cost_the_others_unseen(canvas, folder):
    canvas.hand_in(3, A_DAY_LATE, bytes(folder.worked(A1)))
    pulled_again(folder)
    folder.regkit("handed-in", A1, "s3", "2027-03-10 20:00")
    assert pulled_again(folder)["s3"] == (20, "graded")
    del canvas.users[1], canvas.submissions[2], canvas.groups[2]
    assert pulled_again(folder)["s3"] == (18, "review")
    folder.regkit("handed-in", A1, "s3", "2027-03-10 20:00")
    assert folder.grades()["s3", A1] == (20, "graded")


def test_nor_does_a_choice_of_attempt_that_was_yet_to_be_graded(canvas, folder):
    canvas.hand_in(3, "2027-03-10T13:00:00Z", bytes(folder.blank(A1)))
    pulled_again(folder)
    folder.regkit("attempts", A1, "s3", "--use", 1)
    del canvas.users[1], canvas.submissions[2], canvas.groups[2]
    assert pulled_again(folder)["s3"] == (0, "review")


def test_one_who_left_a_group_before_it_handed_in_again_keeps_the_earlier_work(canvas, folder):
    canvas.groups[3] = 9
    canvas.hand_in(2, "2027-03-10T13:00:00Z", bytes(folder.worked(A1).append_to("last", "# New")))
    grades = pulled_again(folder)
    assert (grades["s2"], grades["s3"]) == ((20, "graded"), (15, "graded"))


def test_a_grade_is_not_copied_to_one_who_has_since_joined_the_group(canvas, folder):
    folder.regkit(*PUSH)
    canvas.groups[1] = 8
    folder.mark("s2", A1, "test_sealed", 1)
    assert "each student individually" in folder.regkit(*PUSH, code=1)
    assert scores(canvas) == SCORES


def test_a_later_due_date_in_canvas_counts(canvas, folder):
    canvas.assignment["due_at"] = A_WEEK_LATE
    canvas.submissions[4]["cached_due_date"] = A_WEEK_LATE
    assert "is the later, and counts" in folder.regkit("canvas", "pull", A1)
    assert folder.grades()["s4", A1] == (20, "graded")


def test_the_token_goes_only_to_the_site(canvas, folder, monkeypatch):
    canvas.lists_continue_at, before = canvas.store.url, len(canvas.store.requests)
    assert "another address" in folder.regkit("canvas", "pull", A1, code=2)
    assert len(canvas.store.requests) == before
    for token, cause in (("1~wrong", "does not accept"), ("", "Put a"), ("1~a\nb", "Put a")):
        monkeypatch.setenv("CANVAS_TOKEN", token)
        printed = folder.regkit(*PUSH, code=2)
        assert cause in printed and "1~" not in printed


def test_there_is_no_default_address(canvas, folder):
    assert "Give --url" in folder.regkit("canvas", "pull", "02_l2_sweep", code=2)
    assert "--url takes" in folder.regkit("canvas", "pull", A1, "--url", canvas.site.url, code=2)
    assert "did not find" in folder.regkit("canvas", "pull", A1, "--url", f"{canvas.url}5", code=2)
