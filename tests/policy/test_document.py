"""Loading is strict, in old and new formats, and a hash fixes how answers are read."""

import json

import pytest

from studies import STORED, Study, make_traces
from tactgate import InputError, Policy
from tactgate.answers import reader
from tactgate.base import layout

OLD = STORED / "format1/learned-plain-capture/results"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"\x80\x04", "invalid JSON"),
        (b"[" * 100_000, "invalid JSON"),
        (b"[]", "not a policy"),
        (b'{"format": 1}', "not a policy"),
        (b'{"format": 2}', "not a policy"),
        (b'{"format": 4}', "newer"),
    ],
    ids=range(6),
)
def test_other_files_are_not_policies(content, cause):
    with pytest.raises(InputError, match=cause):
        Policy(content)


@pytest.mark.parametrize("old", [False, True])
@pytest.mark.parametrize(
    ("path", "value", "cause"),
    [
        (("vote",), {"method": "borda"}, "borda"),
        (("vote",), {"method": "majority", "gamma": 1.0}, "gamma"),
        (("vote",), {"method": "tact"}, "gamma"),
        (("vote",), {"method": "learned", "weights": {"luck": 1.0}}, "luck"),
        (("extra",), 1, "extra"),
        (("gate", "reveiw_all"), True, "reveiw_all"),
        (("gate", "review_if"), [{"signal": "margin"}], "exactly one"),
        (("gate", "review_if"), [{"signal": "mood", "below": 1}], "mood"),
        (("objective", "max_risk"), 0.1, "max_risk"),
        (("answers", "kind"), "roman", "roman"),
        (("answers", "pattern"), "(", "pattern"),
        (("dev", "extra"), 1, "extra"),
        (("features", "scales", "confidence", "scores"), [0.0], "scale"),
        (("guards",), None, "guards"),
    ],
)
def test_what_is_not_understood_is_refused(fitted, old, path, value, cause):
    holder = document = json.loads(((OLD if old else fitted.results) / layout.POLICY).read_text())
    for key in path[:-1]:
        holder = holder[key]
    holder[path[-1]] = value
    with pytest.raises(InputError, match=f"not a policy.*{cause}"):
        Policy(json.dumps(document).encode())


def test_a_score_that_could_rise_with_less_evidence_is_refused(fitted):
    document = fitted.json(layout.POLICY)
    document["gate"]["score"]["weights"]["answered"] = -7.8
    with pytest.raises(InputError, match="must not be negative"):
        Policy(json.dumps(document).encode())


def test_loading_and_validating_name_the_spellings_that_now_read_differently(tmp_path, monkeypatch):
    traces, gold = make_traces(60)
    study = Study(tmp_path / "first", traces.assign(answer="€" + traces.answer), gold).steps()
    policy, read = Policy.load(study.results / "frozen"), reader.Reader.read
    assert policy.parts.answers.version == reader.VERSION
    monkeypatch.setattr(reader.Reader, "read", lambda self, text: read(self, text.strip("€")))
    with pytest.warns(UserWarning, match="reads .* differently.*'€"):
        assert Policy.load(study.results / "frozen").sha256 == policy.sha256
    pinned = {"path": str(study.results / "frozen"), "sha256": policy.sha256}
    later = Study(tmp_path / "later", *make_traces(30, 1, prefix="new"), policy=pinned).steps()
    assert "'€" in later.json(layout.OUTLOOK)["warnings"][0]
    assert later.json(layout.OUTLOOK)["reader_version"] == reader.VERSION
