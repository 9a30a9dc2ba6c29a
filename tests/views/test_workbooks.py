"""Failed rows as a workbook, read by openpyxl."""

import openpyxl
from conftest import HOSTILE

SUITE = """
data: t.csv
checks:
  - name: supplier
    constraints:
      - {rule: "is_between(qty, min=1)", hint: Ask the warehouse.}
      - is_contained_in(unit, [kg, box])
      - is_unique(id)
"""


def cells(path):
    return list(openpyxl.load_workbook(path).worksheets[0].iter_rows())


def test_offending_cells_are_marked_and_explained(dq, tmp_path):
    (tmp_path / "t.csv").write_text("id,qty,unit\n001,0,=1+1\n002,5,kg\n003,2,box\n003,-1,box\n")
    (tmp_path / "dq.yaml").write_text(SUITE)
    dq("check", "--suite", "dq.yaml", "--failed-rows", "bad.xlsx", "--valid-rows", "good.xlsx", code=1)

    header, *rows = cells(tmp_path / "bad.xlsx")
    names = [cell.value for cell in header]
    assert names == ["What is wrong", "id", "qty", "unit", "dq_failed_rules", "dq_file", "dq_row"]
    assert [row[0].value.splitlines() for row in rows] == [
        ["qty must be at least 1. Ask the warehouse.", "unit must be one of kg, box."],
        ["id must not be the same as in another row."],
        ["qty must be at least 1. Ask the warehouse.", "id must not be the same as in another row."],
    ]
    marked = [[names[cell.column - 1] for cell in row if cell.fill.fill_type] for row in rows]
    assert marked == [["qty", "unit"], ["id"], ["id", "qty"]]
    assert [(cell.value, cell.data_type) for cell in rows[0][1:4]] == [("001", "s"), ("0", "s"), ("=1+1", "s")]
    assert [row[-1].value for row in rows] == [2, 4, 5]
    assert [[cell.value for cell in row] for row in cells(tmp_path / "good.xlsx")] == [names[1:4], ["002", "5", "kg"]]


def test_a_row_that_cannot_be_read_says_so(dq, tmp_path):
    (tmp_path / "t.csv").write_text("id,qty\n1,2\n2,many\n3,-1\n")
    dq("check", "t.csv", "--type", "qty=integer", "--rule", "min(qty) >= 0", "--failed-rows", "bad.xlsx", code=1)
    _, unreadable, negative = cells(tmp_path / "bad.xlsx")
    assert unreadable[0].value.startswith("The row cannot be read: ")
    assert (unreadable[2].value, negative[0].value) == ("many", "qty must be at least 0.")


def test_a_broken_reference_is_said_of_this_tables_column(dq, tmp_path):
    (tmp_path / "t.csv").write_text("shop\n7\n")
    (tmp_path / "shops.csv").write_text("id\n1\n")
    rule = ["--dataset", "shops=shops.csv", "--rule", "referential_integrity(shop, shops.id)"]
    dq("check", "t.csv", *rule, "--failed-rows", "bad.xlsx", code=1)
    assert cells(tmp_path / "bad.xlsx")[1][0].value == "shop must be found in the other table."


def test_text_that_no_cell_holds_is_refused_and_the_earlier_file_stays(dq, tmp_path):
    (tmp_path / "t.csv").write_text(f"id,note\n-1,{'x' * 32_768}\n")
    (tmp_path / "bad.xlsx").write_text("earlier")
    dq("check", "t.csv", "--rule", "is_positive(id)", "--failed-rows", "bad.xlsx", code=2)
    assert (tmp_path / "bad.xlsx").read_text() == "earlier"


def test_a_hostile_cause_stays_text_in_every_view(dq, tmp_path):
    cell = '"' + HOSTILE.replace('"', '""') + '"'
    (tmp_path / "t.csv").write_text("n,shop\n" + f"-1,{cell}\n" * 20 + "1,ok\n" * 80)
    for view, unsafe in {"terminal": "\x1b", "markdown": " <img", "html": "<img", "junit": "<img"}.items():
        shown = dq("check", "t.csv", "--rule", "is_positive(n)", "--why", "--format", view, code=1)
        line = next(line for line in shown.splitlines() if "all 20 have shop" in line)
        assert "20% of the table" in line
        assert unsafe not in line
