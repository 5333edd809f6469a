import pytest

from regionseek import InvalidArgument
from regionseek.metadata_table import read_metadata

EXPECTED = {
    "trip/a.jpg": {"price": 1234.5, "code": "007", "sold": True, "note": "red, big"},
    "b.jpg": {"price": 2, "code": "12", "sold": False},
}


def read(tmp_path, text, /, **options):
    (tmp_path / "table.csv").write_bytes(text.encode())
    return read_metadata(tmp_path / "table.csv", ["trip/a.jpg", "b.jpg", "sku-1"], **options)


@pytest.mark.parametrize(
    "text",
    [
        'id,price,code,sold,note\ntrip/a.jpg,1234.5,007,true,"red, big"\nb.jpg,2,12,false,\n',
        "\ufeffStock;;\r\n\r\nprice;id;code;sold;note;\r\n"
        "1.234,50;trip\\a.jpg;007;TRUE;red, big;\r\n;;;;;\r\n2,00;b.jpg;12;FALSE\r\n",
        "sep=\t\nid\tprice\tcode\tsold\tnote\n a.jpg \t1,234.50\t007\tTrue\tred, big\nb.jpg\t2.0\t12\tFalse\t\n",
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, text):
    assert read(tmp_path, text) == (EXPECTED, [])


def test_a_number_that_reads_two_ways_must_be_settled(tmp_path):
    text = "id;size\nb.jpg;1,234\n"
    with pytest.raises(InvalidArgument, match=r"'1,234'.*--decimal"):
        read(tmp_path, text)
    readings = [
        read(tmp_path, text, **choice).fields["b.jpg"]["size"]
        for choice in ({"decimal": "."}, {"decimal": ","}, {"text": ["size"]})
    ]
    assert readings == [1234, 1.234, "1,234"]


def test_an_unknown_first_row_is_not_taken_for_the_headings(tmp_path):
    assert read(tmp_path, "id,year\nsku-0,1999\nsku-1,2024\n") == ({"sku-1": {"year": 2024}}, ["line 2 'sku-0'"])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("b.jpg,2024\n", "headings"),
        ("id,note\nb.jpg,red, big\n", "Line 2.*no heading"),
        ("id,year\nb.jpg,1\nb.jpg,2\n", "Lines 2 and 3"),
        ("id,year,year\nb.jpg,1,2\n", "two columns"),
        ("id,year\nb.jpg,1\nsku-1,#DIV/0!\ntrip/a.jpg,2\n", "also '#DIV/0!'"),
        ('id,note\nb.jpg,"red\nsku-1,blue\n', "holds other rows"),
        ("id,$year\nb.jpg,1\n", "start with"),
    ],
)
def test_a_doubtful_table_is_refused_with_its_cause(tmp_path, text, cause):
    with pytest.raises(InvalidArgument, match=cause):
        read(tmp_path, text)


def column(tmp_path, heading, cells, **options):
    """The values that a table of one field gives its images."""
    rows = [f'{number}.jpg,"{cell}"' for number, cell in enumerate(cells)]
    (tmp_path / "table.csv").write_text("\n".join([f"id,{heading}", *rows]), "utf-8")
    ids = [f"{number}.jpg" for number in range(len(cells))]
    fields = read_metadata(tmp_path / "table.csv", ids, **options).fields
    return [fields.get(image, {}).get(heading) for image in ids]


@pytest.mark.parametrize(
    "cells",
    [
        ("2024-03-14", "2023-02-01"),
        ("14/03/2024", "01/02/2023"),
        ("3/14/2024", "2/1/2023"),
        ("14.03.24", "01.02.23"),
        ("14. 3. 2024", "1. 2. 2023"),
        ("2024/3/14", "2023.02.01"),
        ("14-Mar-24", "01FEB2023"),
        ("Thursday, March 14th, 2024", "Feb. 1 2023"),
        ("14. März 2024", "1er février 2023"),
        ("14 de marzo de 2024", "Wed 1 Feb 2023"),
        ("2024年3月14日", "2023년 2월 1일"),
        ("20240314", "20230201"),
        ("45365", "44958"),
        ("45365", "2023-02-01"),
    ],
    ids=ascii,
)
def test_dates_become_iso_text_however_they_are_written(tmp_path, cells):
    assert column(tmp_path, "taken", cells) == ["2024-03-14", "2023-02-01"]


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        ("2024-03-14 22:05", "2024-03-14T22:05:00"),
        ("2024:03:14 22:05:10", "2024-03-14T22:05:10"),
        ("3/14/2024 12:05:10\u202fAM", "2024-03-14T00:05:10"),
        ("14 March 2024 at 10 p.m.", "2024-03-14T22:00:00"),
        ("2024-03-14T22:05:10.250+0100", "2024-03-14T22:05:10.250+01:00"),
        ("Thu, 14 Mar 2024 22:05:10 GMT", "2024-03-14T22:05:10Z"),
        ("45365,75", "2024-03-14T18:00:00"),
        ("March 2024", "2024-03"),
        ("31/12/99", "1999-12-31"),
    ],
)
def test_a_time_or_a_month_keeps_its_precision(tmp_path, cell, value):
    assert column(tmp_path, "createdAt", [cell]) == [value]


@pytest.mark.parametrize(
    ("heading", "cell", "readings"),
    [
        ("bought", "01/02/2024", {"dmy": "2024-02-01", "mdy": "2024-01-02", "none": "01/02/2024"}),
        ("bought", "01/02/03", {"dmy": "2003-02-01", "ymd": "2001-02-03"}),
        ("bought", "45365", {"serial": "2024-03-14", "serial-1904": "2028-03-15", "none": 45365}),
    ],
)
def test_a_date_that_reads_two_ways_must_be_settled(tmp_path, heading, cell, readings):
    with pytest.raises(InvalidArgument, match=f"column '{heading}'.*'{cell}' on line 2.*--dates"):
        column(tmp_path, heading, [cell])
    assert {name: column(tmp_path, heading, [cell], dates={heading: name})[0] for name in readings} == readings


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["$1,234.50", "($12.00)", "-$.50", "N/A"], [1234.5, -12, -0.5, None]),
        (["1.234,50 €", "12,00- €", "−3 €"], [1234.5, -12, -3]),
        (["CHF 1’234.50", "+2", "１２．５"], [1234.5, 2, 12.5]),
        (["1\u202f234,5", "1,2E+03"], [1234.5, 1200]),
        (["12,34,567", "1,000"], [1234567, 1000]),
        (["7%", "12.5 %"], [0.07, 0.125]),
        (["45365", "44958"], [45365, 44958]),
    ],
    ids=ascii,
)
def test_formatted_numbers_become_numbers(tmp_path, cells, values):
    assert column(tmp_path, "price", cells) == values


@pytest.mark.parametrize(
    "cells",
    [
        ["1.2.10", "2.1.11"],
        ["+15551234567", "+442071234567"],
        ["4111111111111111", "12"],
        ["May", "June", "N/A"],
        ["12-345-678", "10-11-1234-5"],
        ["14/03/2024", "a sunny day", "a rainy day"],
    ],
)
def test_codes_and_words_stay_as_written(tmp_path, cells):
    assert column(tmp_path, "note", cells, dates={"": "dmy"}) == cells


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        (["14/03/2024", "03/15/2024"], "line 3.*other way round"),
        (["14/03/2024", "31/02/2024", "15/03/2024"], "line 3.*not read as a date"),
        (["$5", "€5"], "other currencies"),
        (["1.5", "2,5"], "another decimal mark"),
    ],
)
def test_a_column_of_mixed_conventions_is_refused_by_name(tmp_path, cells, cause):
    with pytest.raises(InvalidArgument, match=f"column 'field'.*{cause}"):
        column(tmp_path, "field", cells)


def test_dates_that_contradict_the_given_order_are_refused(tmp_path):
    with pytest.raises(InvalidArgument, match="other way round"):
        column(tmp_path, "bought", ["14/03/2024"], dates={"": "mdy"})


def test_midnight_among_day_numbers_with_times_keeps_its_time(tmp_path):
    assert column(tmp_path, "date", ["45365", "45365.5"]) == ["2024-03-14T00:00:00", "2024-03-14T12:00:00"]
