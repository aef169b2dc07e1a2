"""Times as people and LMSs write them."""

from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from helpers import A1

from autograders.staff.times import parse_time


@pytest.mark.parametrize(
    "text",
    [
        "2027-03-10 22:00",
        "2027-03-10 22:00:00 America/Sao_Paulo",
        "2027-03-10 22:00:00 -0300",
        "2027-03-10T22:00:00-03:00",
        "2027-03-10 22:00:00 BRT",
        "2027-03-11 1:00:00.000000 UTC\r\n",
        "2027-03-11T01:00:00Z",
    ],
)
def test_one_moment_written_many_ways(text):
    assert parse_time(text, ZoneInfo("America/Sao_Paulo")) == datetime(2027, 3, 11, 1)


def test_an_unclear_time_is_refused(folder):
    assert "c.Regkit.timezone" in folder.regkit("due", A1, "2027-03-10 23:59", code=2)
    folder.configure('c.Regkit.timezone = "UTC"')
    assert "written as 2027-03-10" in folder.regkit("due", A1, "10/03/2027", code=2)
    assert "not a known time zone" in folder.regkit("due", A1, "2027-03-10 11:59 PM", code=2)
