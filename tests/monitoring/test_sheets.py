import csv
import shutil
import subprocess

import pyarrow as pa
import pytest

from tactgate.intake.files.apostrophes import escape_cells, unescape_cells
from tactgate.monitoring.sheets import write_sheet

AT_RISK = [
    *("007", "1e5", "1E-5", "12345678901234567890", "123456789012", "1.10", "1,000", "+49 30 1"),
    *("2024-01-02", "1/2", "3-4", "MAR1", "1 Sep", "12:30", "5 pm", "2024年1月2日", "１２"),
    *("50%", "$5", "(5)", "TRUE", "=1+1", " =A1", "@SUM(A1)", "-x", "＝1", "'007", "'"),
]
SAFE = ["q007", "7", "0", "-3", "3.5", "Zoë", "問題1", 'a "b", c;\nd', "3 × 20 | 1 × 17", "e"]


def test_only_what_a_spreadsheet_would_alter_is_guarded_and_it_comes_back():
    texts = pa.array([*AT_RISK, *SAFE, None])
    assert escape_cells(texts).to_pylist() == [*(f"'{text}" for text in AT_RISK), *SAFE, None]
    assert unescape_cells(escape_cells(texts)) == texts
    assert unescape_cells(pa.array(["'tis"])).to_pylist() == ["'tis"]


@pytest.mark.long
@pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is not installed")
def test_a_real_spreadsheet_saves_every_text_as_it_was(tmp_path):
    write_sheet(
        tmp_path / "sheet.csv", pa.table({"item_id": AT_RISK + SAFE, "gold": AT_RISK + SAFE})
    )
    office = ["soffice", f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}", "--headless"]
    # Comma, quote, UTF-8, from line 1, US English, quotes do not make text, detect dates.
    opening = "--infilter=CSV:44,34,76,1,,1033,false,true"
    saving = "csv:Text - txt - csv (StarCalc):59,34,76"
    for words in (
        [opening, "--convert-to", "xlsx", "sheet.csv"],
        ["--convert-to", saving, "--outdir", "back", "sheet.xlsx"],
    ):
        subprocess.run([*office, *words], cwd=tmp_path, check=True, capture_output=True)
    with (tmp_path / "back/sheet.csv").open(encoding="utf-8-sig", newline="") as file:
        back = [row["item_id"] for row in csv.DictReader(file, delimiter=";")]
    assert unescape_cells(pa.array(back)).to_pylist() == AT_RISK + SAFE
