import pytest

from tactgate.answers import suggest_kind


@pytest.mark.parametrize(
    ("spellings", "kind", "advice"),
    [
        (["12", "12 apples", "$3"], "auto", "to number"),
        (["12", "€12"], "auto", "to number"),
        (["12", "3/4"], "exact", "to number"),
        (["12", r"\sqrt{2}"], "number", "to math"),
        (["A", "(B)", "C. Paris"], "auto", "to choice"),
        (["Paris", "Rome", "7"], "number", "no answer"),
        (["Paris", "Rome"], "choice", "no answer"),
    ],
)
def test_advice(spellings, kind, advice):
    assert advice in suggest_kind([(spelling, 10) for spelling in spellings], kind)


@pytest.mark.parametrize(
    "spellings",
    [[], [" "], ["A", "b"], ["1", "2.0", r"\boxed{3}"], ["Paris", "Apollo 11"], ["1/2/2020"]],
)
def test_quiet_where_auto_will_do(spellings):
    assert suggest_kind([(spelling, 10) for spelling in spellings], "auto") is None
