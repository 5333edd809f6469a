from collections import Counter
from pathlib import Path

import pytest

from regionseek import InvalidArgument
from regionseek.evaluation.label_table import from_csv
from regionseek.evaluation.labels import from_subfolders

PICTURES = ["a/1.jpg", "a/cafe\u0301.jpg", "b/2, left.JPG"]
EXPECTED = {"cat": {"a/1.jpg", "a/cafe\u0301.jpg"}, "dog": {"b/2, left.JPG"}}
PLAIN = 'file,label\na/1.jpg,cat\na/café.jpg,cat\n"b/2, left.JPG",dog\n'
SPELLINGS = {
    "plain": PLAIN,
    "byte order mark and CRLF": "\ufeff" + PLAIN.replace("\n", "\r\n"),
    "old Mac line ends": PLAIN.replace("\n", "\r"),
    "no headings": "\ufeff" + PLAIN.partition("\n")[2],
    "backslashes": PLAIN.replace("/", "\\"),
    "semicolons and blank rows": "sep=;\nBild;Art;\n;;\na/1.jpg;cat;\n\na/café.jpg;cat;\nb/2, left.JPG;dog;\n;;\n",
    "tabs, label first": "cat\ta/1.jpg\ncat\ta/café.jpg\ndog\tb/2, left.JPG\n",
    "title and more columns": 'Pets\n,file,Class\n0,a/1.jpg,cat\n1,a/café.jpg,cat\n2,"b/2, left.JPG",dog\n',
    "spaces and case": 'file, label\n A/1.JPG , Cat\n./a/café.jpg,cat\u00a0\n "b/2, left.jpg", DOG\n',
    "bare names": PLAIN.replace("a/", "").replace("b/", ""),
    "full paths": PLAIN.replace("a/", "C:\\Users\\Ana\\Pets\\a\\").replace("b/", "pets/b/"),
}


@pytest.fixture
def read(tmp_path):
    def read(text, column=None, pictures=PICTURES, encoding="utf-8"):
        (tmp_path / "labels.csv").write_bytes(text.encode(encoding))
        return from_csv(tmp_path / "labels.csv", Path("pets"), pictures, column)

    return read


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_csv_reads_the_same_however_it_was_saved(read, spelling):
    labels = read(SPELLINGS[spelling])
    assert (labels.images_by_label, labels.notes) == (EXPECTED, [])


def test_a_file_on_two_rows_has_two_labels(read):
    assert read(PLAIN + "a/1.jpg,dog\n").images_by_label["dog"] == {"a/1.jpg", "b/2, left.JPG"}


def test_what_is_left_out_is_named(read):
    assert read("gone.jpg,cat\na/1.jpg,cat\n\na/café.jpg,\n").notes == [
        "Rows that name no picture in the folder are left out (1): line 1 'gone.jpg'",
        "Pictures without a label are left out (2): a/cafe\u0301.jpg, b/2, left.JPG",
    ]


def test_a_choice_of_columns_is_left_to_the_user(read):
    text = "file,animal,colour\na/1.jpg,cat,red\n"
    with pytest.raises(InvalidArgument, match=r"2 columns.*'animal', 'colour'.*--label-column"):
        read(text)
    with pytest.raises(InvalidArgument, match="no column 'size'"):
        read(text, "size")
    assert read(text, "Colour").images_by_label == {"red": {"a/1.jpg"}}


def test_a_name_that_fits_two_pictures_is_refused(read):
    with pytest.raises(InvalidArgument, match=r"Line 2 .* 'a/1.jpg' or 'b/1.jpg'"):
        read("file,label\n1.jpg,cat\n", pictures=["a/1.jpg", "b/1.jpg"])


def test_a_quote_that_is_never_closed_does_not_swallow_the_rest(read):
    with pytest.raises(InvalidArgument, match="quotes"):
        read('file,label\na/1.jpg,"cat\na/café.jpg,cat\n')


@pytest.mark.parametrize("text", ["", "file,label\n", "x.jpg,cat\n", "a/1.jpg\n"])
def test_a_table_without_a_labelled_picture_is_refused(read, text):
    with pytest.raises(InvalidArgument, match="No row"):
        read(text)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_other_encodings_are_refused_with_the_fix(read, encoding):
    with pytest.raises(InvalidArgument, match="CSV UTF-8"):
        read(PLAIN, encoding=encoding)


def test_the_first_subfolder_is_the_class():
    labels = from_subfolders(["cats/2020/1.jpg", "cats/2.jpg", "cover.jpg"])
    assert labels.images_by_label == {"cats": {"cats/2020/1.jpg", "cats/2.jpg"}}
    assert "cover.jpg" in labels.notes[0]
    with pytest.raises(InvalidArgument, match="two classes"):
        labels.check()


def test_queries_are_seeded_and_spread_over_the_classes_with_something_to_find():
    labels = from_subfolders([f"{label}/{n}" for label, size in (("a", 50), ("b", 4), ("c", 1)) for n in range(size)])
    assert Counter(query.label for query in labels.draw(10, 0)) == {"a": 6, "b": 4}
    assert labels.draw(10, 0) == labels.draw(10, 0) != labels.draw(10, 1)
