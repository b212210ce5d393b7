import numpy as np
import pytest

from pyomo_mosvm import InputError
from pyomo_mosvm.data.builtin import instance_file
from pyomo_mosvm.data.loading import load_dataset
from pyomo_mosvm.formulations.hinge import hinge_model

CLEAN = "größe,b,class\n1.5,2,no\n0.25,-4,yes\n3,1e3,yes\n"


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        (tmp_path / "data.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_dataset(tmp_path / "data.csv", **options)

    return read


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.encode("cp1252"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", " , ").replace("\n", "\n\n"),
        "My table,,\n,,\n" + CLEAN,
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace("3,1e3,yes", "3,1e3,YES"),
    ],
)
def test_usual_variants_give_the_clean_files_data(read, content):
    data = read(content)
    assert (data.columns, data.classes) == (("größe", "b"), ("no", "yes"))
    assert (data.X.tolist(), data.y.tolist()) == ([[1.5, 2], [0.25, -4], [3, 1000]], [-1, 1, 1])
    assert data.digest() == read(CLEAN).digest()


@pytest.mark.parametrize("content", ["1,2,no\n3,4,yes\n", "1,2,0\n3,4,1\n", "1,2,a\n3,4,b\n5,6,b\n"])
def test_without_a_header_no_row_is_lost(read, content):
    data = read(content)
    assert (data.columns, data.X[0].tolist()) == (("x1", "x2"), [1, 2])


def test_a_header_of_numbers_is_not_a_row(read):
    assert read("400,410,kind\n1,2,a\n3,4,b\n").columns == ("400", "410")


def test_numeric_labels_sort_by_value(read):
    assert read("a,y\n1,10\n2,9\n").classes == ("9", "10")


def test_one_class_against_the_rest(read):
    data = read("kind,a\nred,1\nblue,2\ngreen,3\n", label="kind", positive="blue")
    assert (data.classes, data.y.tolist()) == (("other", "blue"), [-1, 1, -1])


def test_exclusion_comes_before_missing_values(read):
    content = "a,b,class\n1,?,no\n2,5,yes\n3,6,no\n4,7,\n"
    assert "Dropped 2 of 4 rows for missing values in 'b', 'class'" in read(content).notices[0]
    assert read(content, exclude=["b"]).X.tolist() == [[1], [2], [3]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("a,b,class\n", "no rows"),
        ("a\n1\n2\n", "only one column"),
        (b"\x00\x01\x02\xff" * 9, "not a text file"),
        ("a,class\n1,x\n2,x\n", "only one class"),
        ("a,class\n1,x\n2,y\n3,z\n", "3 classes.*--positive"),
        ("a,class\n1,x\n-inf,y\n", "'a' has an infinite value in line 3"),
        ("a,class\n1,x\n1e200,y\n", "beyond the limit"),
        ("a,class\n1,x\nten,y\n", "'ten' in line 3"),
        ("a,a,class\n1,2,x\n2,3,y\n", "More than one column is named 'a'"),
        ("a,b,class\n1,2,x\n2,y\n3,4,x\n", "Line 3 .* 2 fields"),
        ('a,class\n"1,234",x\n5,y\n', "decimals or thousands"),
        ("a,b,class\n1,,x\n,2,y\n", "Every row lacks a value"),
    ],
)
def test_bad_files_are_explained(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_data_beyond_the_size_limit_are_refused():
    with pytest.raises(InputError, match="limits are"):
        load_dataset(np.broadcast_to(0.0, (10**6, 10**3)), [0, 1])


@pytest.mark.parametrize(
    ("name", "shape", "positives"),
    [("tp1", (14, 3), 7), ("tp2", (12, 4), 6), ("tp3", (8, 5), 4), ("wine", (178, 13), 71), ("wdbc", (569, 30), 212)],
)
def test_built_in_data(name, shape, positives):
    data = load_dataset(name)
    assert (data.X.shape, (data.y > 0).sum()) == (shape, positives)


@pytest.mark.parametrize("name", ["tp1", "tp2", "tp3"])
def test_pyomo_reads_the_test_problems_alike(name):
    data, m = load_dataset(name), hinge_model(name).create_instance(str(instance_file(f"{name}.dat")))
    assert data.X.tolist() == [[m.x[i, j] for j in data.columns] for i in m.SAMPLES]
    assert data.y.tolist() == [m.y[i] for i in m.SAMPLES]
