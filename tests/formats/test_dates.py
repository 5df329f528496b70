import math
from datetime import date, datetime

import polars as pl
import pytest

from byname.errors import BynameError
from byname.formats.dates import Dates, parse_year

MOMENT, DAY = datetime(2018, 2, 19, 17, 38), datetime(2018, 2, 19)
SPELLINGS = {
    MOMENT: [
        "2018-02-19T17:38",
        "2018-02-19 17:38:00",
        " 2018-02-19T17:38:00.000Z",
        "2018-02-19T12:38:00-05:00",
        "2018-02-19 23:08:00+0530",
        "2018-02-19 17:38:00 UTC",
        "2018/02/19 17:38",
        "2/19/2018 5:38 PM",
        "02-19-2018, 05:38 PM",
        "19.02.18 17:38",
        "Mon Feb 19 17:38:00 +0000 2018",
        "Mon, 19 Feb 2018 17:38:00 GMT",
        "February 19th, 2018 at 5:38 p.m.",
        "5:38 PM · Feb 19, 2018",
        "1519061880",
        1519061880,
        1519061880000.0,
        43150.734722222,
    ],
    DAY: ["2018-02-19", "2018-2-19", "19 Feb 2018", "19-Feb-18", "19/02/2018", "20180219", 43150, DAY.date()],
    datetime(2018, 2, 1): ["2018-02", "February 2018"],
    datetime(2018, 1, 1): ["2018", 2018, "1/1/2018"],
    datetime(2018, 10, 3): ["03 OCT 2018"],
    None: [None, "", " ", "N/A", float("nan"), 0],
}


@pytest.mark.parametrize(
    ("value", "time"), [(value, time) for time in SPELLINGS for value in SPELLINGS[time]]
)
def test_usual_spellings(value, time):
    times, problems = Dates().read(pl.Series([value]))
    assert (times.to_list(), problems) == ([time], {})


@pytest.mark.parametrize(
    "text", ["yesterday", "17:38", "Feb 19", "2018-02-30", "31/31/2018", "12", "1e400", "inf"]
)
def test_what_is_no_date_is_reported(text):
    times, problems = Dates().read(pl.Series(["2018-02-19", text]))
    assert times.to_list() == [DAY, None]
    assert list(problems) == [1]


def test_one_clear_date_settles_the_order_for_the_file():
    dates = Dates()
    assert dates.read(pl.Series(["01/02/2018", "19/02/2018"]))[0].to_list() == [datetime(2018, 2, 1), DAY]
    assert dates.read(pl.Series(["03/04/2018"]))[0].to_list() == [datetime(2018, 4, 3)]
    assert list(dates.read(pl.Series(["02/19/2018"]))[1]) == [0]


def test_an_ambiguous_date_is_never_guessed():
    assert "--date-order" in Dates().read(pl.Series(["01/02/2018"]))[1][0]
    assert Dates("mdy").read(pl.Series(["01/02/2018"]))[0].to_list() == [datetime(2018, 1, 2)]


@pytest.mark.parametrize(
    "value", ["2018-07-02", "2018-07-03T01:00+02:00", "2 July 2018", date(2018, 7, 2), 1530532800]
)
def test_fractional_year(value):
    assert parse_year(value) == pytest.approx(2018.5, abs=0.001)


def test_year_of_nothing_and_of_nonsense():
    assert math.isnan(parse_year(None))
    with pytest.raises(BynameError, match="cannot read the date"):
        parse_year("soon")
