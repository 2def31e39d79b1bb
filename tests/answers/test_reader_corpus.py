"""A policy's hash fixes its behaviour only if `VERSION` goes up whenever a reading changes.

After raising it, or after adding cases or a kind, run this file to record the readings.
"""

import hashlib
import json
import random
from pathlib import Path

from cases import CHOICES, COMPLETIONS, FAILURES, NUMBERS

from tactgate.answers import KINDS, extract_gold
from tactgate.answers.reader import VERSION, Reader

RECORD = Path(__file__).with_name("readings.json")
SPELLINGS = [
    "€5", "£5", "¥5", "$5", "5", "$18.00", "4{,}200", "3,1", "007", "50%", "1/2", "2²", "1½", "(B)",
    "Café  noir", "The Beatles!", "C#", "vitamin A", "5 m", "5 cm", "16 miles", "3 × 10⁸ m/s",
    "twenty-one", "6/18/2019", r"\frac{1}{2}", "√12", "x(x+1)", "x = 5", "y=-3x+6", "x < 1",
    "(1,2]",
    r"1 \pm \sqrt{2}", r"90^\circ", r"5.4 \text{ cents}", r"\begin{pmatrix}1&2\\3&4\end{pmatrix}",
    '{"b": [1, 2.0], "a": "X"}', *FAILURES, *(text for text, _ in NUMBERS + CHOICES),
]  # fmt: skip
PIECES = [
    *"0012359-+.,/ $%^{}()[]=*xABé€萬五負。\n",
    " cm",
    " or ",
    " and ",
    "the ",
    r"\frac",
    r"\boxed{",
]
MARKS = ["The answer is ", "Answer: ", "答案是", "#### ", "<think>", "</think>", "**", "\n\nQ: "]
MARKS += ["<|im_end|>", r"\boxed{7}", "Confidence: ", "<answer>", "</answer>", "Paris"]


def digest(value):
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:16]


def jumbles(pieces, count):
    rng = random.Random(0)
    return ["".join(rng.choices(pieces, k=rng.randint(1, 7))) for _ in range(count)]


def extracted(texts):
    answers, stated = Reader("auto", stated_confidence=True).read_texts(texts)
    return list(zip(answers, stated, map(extract_gold, texts), strict=True))


def readings():
    """Return, by kind, the reading of each case and one digest of many jumbles."""
    texts = [text for text, _ in COMPLETIONS]
    found = {"extraction": dict(zip(map(ascii, texts), map(ascii, extracted(texts)), strict=True))}
    found["extraction"]["jumbles"] = digest(extracted(jumbles(PIECES + MARKS * 2, 3000)))
    for kind in KINDS:
        read, count = Reader(kind).read, 150 if kind == "math" else 3000
        found[kind] = {ascii(s): digest(tuple(read(s) or ()))[:6] for s in SPELLINGS}
        found[kind]["jumbles"] = digest([tuple(read(s) or ()) for s in jumbles(PIECES, count)])
    return found


def changes(recorded, now):
    return [
        f"{part}: {case}"
        for part, cases in recorded["readings"].items()
        for case, reading in cases.items()
        if now[part].get(case, reading) != reading
    ]


def test_no_reading_changes_unless_the_version_does():
    recorded, now = json.loads(RECORD.read_text()), readings()
    assert recorded["version"] == VERSION, f"record the new version: python {__file__}"
    assert changes(recorded, now) == [], "raise VERSION in answers/reader.py"
    assert recorded["readings"] == now, f"record the new cases: python {__file__}"


if __name__ == "__main__":
    recorded, now = json.loads(RECORD.read_text()), readings()
    if recorded["version"] >= VERSION and (changed := changes(recorded, now)):
        raise SystemExit(f"raise VERSION in answers/reader.py first. These changed: {changed[:9]}")
    RECORD.write_text(json.dumps({"version": VERSION, "readings": now}, indent=0) + "\n")
