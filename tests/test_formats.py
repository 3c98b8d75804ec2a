"""Files that other programs wrote are read to their values, and other programs read ours."""

import csv
import datetime as dt
import gzip
import io
import json
import struct
import subprocess
import uuid
import zipfile
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from web_fixtures import COMMAND

ROWS = [
    {"x": 1, "size": 25.461, "town": "Åre"},
    {"x": 2, "size": None, "town": "Old Town"},
    {"x": 3, "size": -0.5, "town": "Åre"},
]
FRAME = pd.DataFrame(ROWS)
CSV = FRAME.to_csv(index=False).encode()


def run(*arguments, data=b""):
    done = subprocess.run([COMMAND, *map(str, arguments)], input=data, capture_output=True)
    return done.returncode, done.stdout.decode(), done.stderr.decode()


@pytest.fixture
def give_back(tmp_path):
    """Predicts for a table that has a column `x`, and gives the path of the output."""
    (tmp_path / "train.csv").write_text("x,y\n1,208789.5957145066\n2,300000.25\n3,400000.5\n")

    def output(data, extension, *flags):
        out = tmp_path / f"out.{extension}"
        model = [tmp_path / "train.csv", "--target", "y", "-k", 1]
        status, _, errors = run("predict", *model, "-", "-o", out, *flags, data=data)
        assert status == 0, errors
        return out

    return output


@pytest.fixture
def rows_of(give_back):
    def rows(data, *flags):
        lines = give_back(data, "jsonl", *flags).read_text(encoding="utf-8").splitlines()
        records = [json.loads(line) for line in lines]
        return [{key: row[key] for key in row if key != "prediction"} for row in records]

    return rows


def types_of(data, *flags):
    status, out, errors = run("info", "-", "--json", *flags, data=data)
    assert status == 0, errors
    return {column["name"]: column["type"] for column in json.loads(out)["columns"]}


def refusal(data, *flags):
    status, _, errors = run("info", "-", *flags, data=data)
    assert status == 1, errors
    return errors


def saved(save):
    save(out := io.BytesIO())
    return out.getvalue()


def zipped(files):
    with zipfile.ZipFile(out := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return out.getvalue()


def zstd(data):
    return pa.compress(data, "zstd", asbytes=True)


def parquet(columns, **options):
    return saved(lambda out: pq.write_table(pa.table(columns), out, **options))


def npy(array):
    return saved(lambda out: np.save(out, array))


def xlsx(rows, merges=()):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for top, bottom, left, right in merges:
        book.active.merge_cells(None, top + 1, left + 1, bottom + 1, right + 1)
    return saved(book.save)


def xls(rows, merges=()):
    xlwt = pytest.importorskip("xlwt")
    sheet = (book := xlwt.Workbook()).add_sheet("Data")
    codes = {dt.date: "yyyy-mm-dd", dt.time: "hh:mm"}
    for at, row in enumerate(rows):
        for column, cell in enumerate(row):
            if cell is not None:
                sheet.write(at, column, cell, xlwt.easyxf("", codes.get(type(cell))))
    sheet.merged_ranges.extend(merges)
    return saved(book.save)


def ods(rows, merges=(), manifest=""):
    spans = {
        (top, left): f'table:number-rows-spanned="{bottom - top + 1}" '
        f'table:number-columns-spanned="{right - left + 1}"'
        for top, bottom, left, right in merges
    }

    def value(cell):
        if isinstance(cell, dt.time):
            return f'office:time-value="{cell:PT%HH%MM%SS}"'
        name = {str: "string-value", dt.date: "date-value"}.get(type(cell), "value")
        return "" if cell is None else f'office:{name}="{cell}"'

    def row(at, cells):
        tags = (f"{value(cell)} {spans.get((at, i), '')}" for i, cell in enumerate(cells))
        cells = "".join(f"<table:table-cell {tag}/>" for tag in tags)
        return f"<table:table-row>{cells}</table:table-row>"

    table = "".join(row(*pair) for pair in enumerate(rows))
    return zipped(
        {
            "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
            "META-INF/manifest.xml": f"<manifest:manifest>{manifest}</manifest:manifest>",
            "content.xml": f'<d><table:table table:name="Data">{table}</table:table></d>',
        }
    )


def xlsb(rows, merges=()):
    def record(kind, body=b""):
        return bytes([kind] if kind < 128 else [kind & 127 | 128, kind >> 7]) + (
            bytes([len(body)]) + body
        )

    def text(cell):
        return struct.pack("<I", len(cell)) + cell.encode("utf-16le")

    sheet = record(129) + record(148, bytes(16)) + record(145)
    for at, row in enumerate(rows):
        sheet += record(0, struct.pack("<I", at) + bytes(13))
        for column, cell in enumerate(row):
            if isinstance(cell, str):
                sheet += record(6, struct.pack("<II", column, 0) + text(cell))
            elif cell is not None:
                sheet += record(5, struct.pack("<IId", column, 0, cell))
    sheet += record(146) + b"".join(record(176, struct.pack("<4I", *area)) for area in merges)
    entry = record(156, struct.pack("<II", 0, 1) + text("rId1") + text("Data"))
    kind = "http://schemas.openxmlformats.org/officeDocument/2006/relationships/worksheet"
    link = f'<Relationship Id="rId1" Type="{kind}" Target="worksheets/sheet1.bin"/>'
    return zipped(
        {
            "[Content_Types].xml": "<Types/>",
            "xl/workbook.bin": record(131) + record(143) + entry + record(144) + record(132),
            "xl/_rels/workbook.bin.rels": f"<Relationships>{link}</Relationships>",
            "xl/worksheets/sheet1.bin": sheet + record(130),
        }
    )


SHEET = [list(ROWS[0]), *(list(row.values()) for row in ROWS)]
ARFF = """% Flats
@RELATION 'two words'
@attribute x integer
@attribute 'size' REAL % in metres
@attribute town {"Åre", 'Old Town'}

@data
1, 25.461, "Åre"
% A comment
2,?,'Old Town'
{0 3, 1 -0.5}
"""
RECORDS = np.dtype([("x", ">i2"), ("size", ">f8"), ("town", "<U8")], align=True)
FILES = {
    "csv": lambda: CSV,
    "parquet": lambda: parquet(FRAME),
    "xlsx": lambda: xlsx(SHEET),
    "xls": lambda: xls(SHEET),
    "xlsb": lambda: xlsb(SHEET),
    "ods": lambda: ods(SHEET),
    "arff": ARFF.encode,
    "npy": lambda: npy(np.array(list(FRAME.itertuples(index=False)), RECORDS)),
    "json": lambda: json.dumps(FRAME.to_dict("records"), indent=1).encode(),
    "jsonl": lambda: FRAME.to_json(orient="records", lines=True).encode(),
}
PACKINGS = {
    "plain": bytes,
    "gzip": lambda data: gzip.compress(data[:9]) + gzip.compress(data[9:]),
    "zstd": zstd,
    "zip": lambda data: zipped({"__MACOSX/._t": "?", "README.txt": "Hello", "data/t": data}),
}


@pytest.mark.parametrize("packing", PACKINGS)
@pytest.mark.parametrize("form", FILES)
def test_each_format_in_each_packing(rows_of, form, packing):
    data = PACKINGS[packing](FILES[form]())
    assert rows_of(data) == ROWS
    assert types_of(data) == {"x": "number", "size": "number", "town": "text"}


@pytest.mark.parametrize("form", sorted(set(FILES) - {"csv", "arff"}))
def test_a_file_that_is_cut_short_is_refused(form):
    data = FILES[form]()
    assert "damaged or cut short" in refusal(data[: min(len(data) - 5, 1500)])


@pytest.mark.parametrize("pack", [gzip.compress, zstd, lambda data: zipped({"t.csv": data})])
def test_a_damaged_archive_is_refused(pack):
    data = pack(b"x,y\n" + b"".join(b"%d,1\n" % row for row in range(300_000)))
    assert "damaged or cut short" in refusal(data[:-3])
    if pack is not zstd:
        at = len(data) - 8 if pack is gzip.compress else data.rindex(b"PK\1\2") + 16
        assert "damaged or cut short" in refusal(data[:at] + bytes(4) + data[at + 4 :])


def test_an_archive_of_several_tables(rows_of):
    data = zipped({"data/train.csv": CSV, "data/test.xlsx": xlsx([["x"], [7]])})
    assert '"data/train.csv", "data/test.xlsx"' in (errors := refusal(data))
    assert "--sheet" in errors
    assert rows_of(data, "--sheet", "train") == ROWS
    assert rows_of(data, "--sheet", 2) == [{"x": 7}]
    assert "archives inside" in refusal(zstd(zstd(zstd(zstd(CSV)))))


@pytest.mark.parametrize("book", [xlsx, xls, xlsb, ods])
def test_merged_cells(rows_of, book):
    rows = [
        ["Flats"],
        ["x", "Where", None, "Price"],
        [None, "town", "street", "low", "high"],
        [1, "Åre", "A", 5],
        [2, None, "B", 6, 7],
    ]
    merges = [(0, 0, 0, 4), (1, 2, 0, 0), (1, 1, 1, 2), (1, 1, 3, 4), (3, 4, 1, 1), (3, 3, 3, 4)]
    assert rows_of(book(rows, merges)) == [
        {"x": 1, "town": "Åre", "street": "A", "low": 5, "high": 5},
        {"x": 2, "town": "Åre", "street": "B", "low": 6, "high": 7},
    ]


@pytest.mark.parametrize("book", [xlsx, xls, ods])
def test_dates_and_times_in_a_sheet(give_back, book):
    data = book([["x", "day", "time"], [1, dt.date(2024, 3, 1), dt.time(6, 15)]])
    assert "1,2024-03-01,06:15:00," in give_back(data, "csv").read_text()


def test_new_error_values_are_missing(rows_of):
    book = openpyxl.load_workbook(io.BytesIO(xlsx([["x", "n"], [1, 2.5], [2, "#SPILL!"]])))
    book.active["B3"].data_type = "e"
    assert rows_of(saved(book.save)) == [{"x": 1, "n": 2.5}, {"x": 2, "n": None}]


def test_a_password():
    entry = "<manifest:file-entry><manifest:encryption-data/></manifest:file-entry>"
    assert "password" in refusal(ods(SHEET, manifest=entry))
    data = bytearray(zipped({"t.csv": CSV}))
    data[6] = data[data.rindex(b"PK\1\2") + 8] = 1
    assert "password" in refusal(data)


SHAPES = {
    **{way: FRAME.to_json(orient=way) for way in ["columns", "index", "split"]},
    "table": FRAME.to_json(orient="table", index=False),
    "named rows": FRAME.set_axis(list("abc")).to_json(orient="index"),
    "named index": FRAME.set_axis(list("abc")).to_json(),
    "polars": pl.DataFrame(ROWS).write_json(),
    "lists": json.dumps(FRAME.to_dict("list")),
    "rows": json.dumps(SHEET),
    "lines of arrays": "\n".join(map(json.dumps, SHEET)),
    "wrapped": json.dumps({"count": 3, "result": {"flats": ROWS}}),
    "fenced": f"```json\n{json.dumps(ROWS)}\n```",
    "commented": "".join(f"// A flat\n{json.dumps(row)}\n" for row in ROWS),
    "jq": "".join(json.dumps(row, indent=2) for row in ROWS),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_shapes_of_json(rows_of, shape):
    assert rows_of(SHAPES[shape].encode()) == ROWS
    assert rows_of(SHAPES[shape].encode("utf-16")) == ROWS


def test_records_that_differ(give_back, rows_of):
    records = [
        {"x": 1, "at": None, "tags": [1], "ok": True, "day": "1 Mar 2024"},
        {"id": 2**70 + 1, "at": {"town": "Åre"}, "x": 2, "tags": [1, 2], "v": [0.5, 1]},
    ]
    data = "\n".join(map(json.dumps, records)).encode()
    empty = dict.fromkeys(["tags", "ok", "day", "id", "at.town", "v"])
    assert rows_of(data) == [
        {**empty, "x": 1, "tags": [1], "ok": True, "day": "1 Mar 2024"},
        {**empty, "x": 2, "tags": [1, 2], "id": str(2**70 + 1), "at.town": "Åre", "v": [0.5, 1]},
    ]
    assert [types_of(data)[name] for name in ["tags", "v"]] == ["text", "vector"]
    assert "line 2" in refusal(b'{"x": 1}\n{"x": 2,}\n{"x": 3}\n')


def test_long_json_lines_and_a_late_key(give_back):
    data = "".join(f'{{"x": {row}, "t": "é{row}"}}\n' for row in range(150_000)).encode()
    data += b'{"x": 150000, "late": 1}\n'
    assert list(types_of(data)) == ["x", "t", "late"]
    assert pd.read_csv(give_back(data, "csv")).x.tolist() == list(range(150_001))


def test_nominal_attributes_are_categories():
    text = b"@relation r\n@attribute a {1,2}\n@attribute b numeric\n@data\n1,1\n2,2\n"
    assert types_of(text) == {"a": "text", "b": "number"}
    assert "line 7 has 1 values for 2" in refusal(text + b"1\n")


@pytest.mark.parametrize("dtype", ["<f2", ">f4", "<f8", "i1", ">i8", "<u2", ">u8"])
@pytest.mark.parametrize("order", "CF")
def test_plain_arrays(rows_of, dtype, order):
    array = np.array([[1, 20], [2, 30], [3, 100]], dtype, order=order)
    assert rows_of(npy(array)) == [{"x": x, "y": y} for x, y in array.tolist()]
    assert rows_of(npy(array[:, 0])) == [{"x": 1}, {"x": 2}, {"x": 3}]


def test_other_arrays(rows_of):
    fields = [("x", "i1"), ("größe", "<f4", (2,)), ("day", "M8[D]"), ("ok", "?"), ("s", "S3")]
    array = np.array([(-1, [0.1, 2], "2024-03-01", True, b"ab")], fields)
    expected = {"x": -1, "größe": [0.1, 2], "day": "2024-03-01", "ok": True, "s": "ab"}
    assert rows_of(npy(array)) == [expected]
    assert "never unpickled" in refusal(npy(np.array([{}])))
    assert "[2, 2, 2]" in refusal(npy(np.zeros((2, 2, 2))))


MOMENT = 1_709_287_200_123_456_789
STORED = {
    "x": pa.array([1, 2, 3], pa.int32()),
    "id": pa.array([Decimal(10**37 + 1), Decimal(10**37 + 2), None], pa.decimal128(38, 0)),
    "wide": pa.array([Decimal("100.25"), Decimal("-0.5"), None], pa.decimal256(76, 38)),
    "bytes": [b"\xff\x00", b"plain", None],
    "uuid": pa.array([uuid.UUID(int=1).bytes, None, None], pa.uuid()),
    "zoned": pa.array([MOMENT, 0, None], pa.timestamp("ns", "Europe/Rome")),
    "moment": pa.array([MOMENT // 10**6, 0, None], pa.timestamp("ms")),
    "big": pa.array([2**64 - 1, 0, None], pa.uint64()),
    "single": pa.array([0.5, 1, None], pa.float32()),
    "half": np.array([1.5, 2, 3], "f2"),
    "day": [dt.date(2024, 3, 1), None, None],
    "time": pa.array([22_500 * 10**9 + 1, 0, None], pa.time64("ns")),
    "wait": pa.array([1500, 0, None], pa.duration("ms")),
    "kind": pa.array(["1", "2", None]).dictionary_encode(),
    "list": pa.array([[0.1, 2], None, [3, 4]], pa.list_(pa.float32())),
    "large": pa.array([[1, 2], [], [3, 4]], pa.large_list(pa.int8())),
    "fixed": pa.array([[0.5], [1], [2]], pa.list_(pa.float64(), 1)),
    "ragged": [[2**60 + 1], [1, None], None],
    "nested": [[["a"], [], None, ["b", None]], [], None],
    "at": [{"town": "Åre", "tags": ["a"]}, {"town": None, "tags": None}, None],
    "map": pa.array([[("k", 1)], [("a", 1), ("b", 2)], None], pa.map_(pa.string(), pa.int64())),
    "none": pa.nulls(3),
}


@pytest.mark.parametrize("rows", [0, 3, 70_000])
def test_parquet_comes_out_as_it_went_in(give_back, rows):
    table = pa.table(STORED).take(np.arange(rows) % 3)
    data = parquet(table, row_group_size=30_000)
    out = pq.read_table(give_back(data, "parquet"))
    out, before = out.drop_columns("prediction"), pq.read_table(io.BytesIO(data))
    assert out.schema == before.schema
    assert out.equals(before)


def test_pandas_and_polars_read_their_frames_again(give_back):
    towns = pd.CategoricalDtype(["Unused", "Old Town", "Åre"], ordered=True)
    frame = FRAME.astype({"town": towns, "x": "Int16"}).set_axis(list("abc"))
    out = give_back(frame.to_parquet(), "parquet")
    pd.testing.assert_frame_equal(pd.read_parquet(out).drop(columns="prediction"), frame)
    frame = pl.DataFrame(ROWS).with_columns(v=pl.Series([[1, 2]] * 3, dtype=pl.Array(pl.Int8, 2)))
    out = pl.read_parquet(give_back(saved(frame.write_parquet), "parquet"))
    assert out.drop("prediction").equals(frame)
    assert out.schema["v"] == frame.schema["v"]


def test_parquet_as_text_loses_nothing(give_back):
    with give_back(parquet(STORED), "csv").open(encoding="utf-8") as file:
        first, second, third = csv.DictReader(file)
    assert first == {
        "x": "1",
        "id": str(10**37 + 1),
        "wide": "100.25",
        "bytes": "0xff00",
        "uuid": str(uuid.UUID(int=1)),
        "zoned": "2024-03-01T10:00:00.123456789Z",
        "moment": "2024-03-01T10:00:00.123",
        "big": str(2**64 - 1),
        "single": "0.5",
        "half": "1.5",
        "day": "2024-03-01",
        "time": "06:15:00.000000001",
        "wait": "1.5",
        "kind": "1",
        "list": "[0.1, 2.0]",
        "large": "[1, 2]",
        "fixed": "[0.5]",
        "ragged": f"[{2**60 + 1}]",
        "nested": '[["a"], [], null, ["b", null]]',
        "at.town": "Åre",
        "at.tags": '["a"]',
        "map.key": '["k"]',
        "map.value": "[1]",
        "none": "",
        "prediction": "208789.5957145066",
    }
    assert [second[name] for name in ["wide", "ragged", "nested"]] == ["-0.5", "[1, null]", "[]"]
    assert third["nested"] == third["id"] == ""


def test_types_of_parquet():
    types = types_of(parquet(STORED))
    assert [name for name in types if types[name] == "vector"] == ["list", "large", "fixed"]
    assert [types[name] for name in ["ragged", "nested", "kind"]] == ["text"] * 3
    late = parquet({"v": [[1.0, 2.0]] * 70_000 + [[1.0]]})
    assert types_of(late) == {"v": "text"}


@pytest.mark.parametrize(
    "column",
    [
        pa.array([Decimal("100.25"), Decimal("-3.5")], pa.decimal256(76, 38)),
        pa.array([Decimal("100.25"), Decimal("-3.5")], pa.decimal128(9, 2)),
        np.array([100.25, -3.5], "f2"),
    ],
)
def test_values_of_parquet(column):
    data = parquet({"x": [1, 2], "y": column})
    for x, y in [(1, "100.25"), (2, "-3.5")]:
        _, out, errors = run("predict", "-", "--target", "y", "-k", 1, "--at", x, data=data)
        assert out.splitlines()[1] == f"{x},{y}", errors


def test_a_wrong_checksum():
    options = {"write_page_checksum": True, "compression": "none", "write_statistics": False}
    data = parquet({"x": [1.5, 2.5]}, **options)
    assert "checksum" in refusal(data.replace(struct.pack("d", 1.5), struct.pack("d", 9.5)))


def first_row(path):
    names, cells = list(openpyxl.load_workbook(path).active.rows)[:2]
    return {name.value: cell for name, cell in zip(names, cells, strict=True)}


def test_xlsx_gets_real_dates_and_a_number_format(give_back):
    text = "x,day,open,month,zoned,note\n"
    text += "1,13/02/2024,01/02/2024,2024-03,2024-03-01T10:00+02:00,=1+1\n"
    text += "2,01/02/2024,02/13/2024,2024-04,,\n3,,14/02/2024,,,\n"
    row = first_row(give_back(text.encode(), "xlsx"))
    assert row["day"].value == dt.datetime(2024, 2, 13)
    assert [row[name].data_type for name in ["month", "zoned", "note"]] == ["s"] * 3
    assert row["prediction"].value == 208789.5957145066
    assert row["prediction"].number_format == "#,##0"
    assert first_row(give_back(b"x,day\n1,01/02/2024\n", "xlsx"))["day"].value == "01/02/2024"

    row = {name: cell.value for name, cell in first_row(give_back(parquet(STORED), "xlsx")).items()}
    assert (row["id"], row["wide"], row["big"]) == (str(10**37 + 1), 100.25, str(2**64 - 1))
    assert row["moment"] == dt.datetime(2024, 3, 1, 10, 0, 0, 123_000)
    assert row["zoned"] == "2024-03-01T10:00:00.123456789Z"
