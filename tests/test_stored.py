"""What a course stored with any released version opens whole in this one."""

import zipfile

import pytest
from helpers import A3, ROOT


@pytest.mark.parametrize("path", sorted(ROOT.glob("tests/stored/*.zip")), ids=lambda p: p.stem)
def test_a_stored_course_keeps_its_marks(folder, path):
    """One generated student: 14 automatic points, 4 by hand, a day late after an extension."""
    with zipfile.ZipFile(path) as archive:
        archive.extractall(folder.path)
    assert folder.grades()["101", A3][0] == 16.2
    folder.regkit("feedback")
    assert "A generated comment." in folder.page("101", A3)
    folder.regkit("grade", "--force")
    assert folder.grades()["101", A3] == (16.2, "graded")
