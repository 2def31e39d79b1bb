from tactgate.report.headline import Headline, advice


def test_a_gate_that_is_no_safer_than_none_is_not_to_be_shipped():
    said = advice({}, Headline("", coverage=0.15, risk=0.8, ungated_accuracy=0.37, samples=8))
    assert said.answer == "no" and "no safer" in said.evidence
    assert advice({}, Headline("", 0.15, 0.3, 0.37, 8)).answer == "not tested"
