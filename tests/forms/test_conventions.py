"""Numbers, dates and records keep their value, however they are written."""

import datetime
import json
import random
from functools import cache

import pandas as pd
import pytest
from babel.dates import format_date
from babel.numbers import format_decimal

from invoices import make_invoices
from studies import Study
from tactgate.answers import extract_answer, extract_confidence, read_answer
from tactgate.base import layout
from tasks import decided, fitted, shipped, task


def amount(rng):
    return rng.choice([rng.randrange(1, 99) * 1000, rng.randrange(1, 99_999) / 100])


def german(value):
    return format_decimal(value, locale="de")


def day(rng):
    return datetime.date(2020, 1, 1) + datetime.timedelta(rng.randrange(5000))


@cache
def numbers():
    return fitted(*task(amount, ["{}", "{} apples"])).policy


@pytest.mark.parametrize("locale", ["en", "en_IN", "de_CH", "fr", "sv", "ru", "de", "pt_BR"])
def test_a_number_that_only_one_convention_allows(locale):
    rng = random.Random(0)
    for value in (rng.randrange(10**6, 10**9) + rng.randrange(1, 99) / 100 for _ in range(50)):
        text = f"CHF {format_decimal(value, locale=locale)} in all"
        assert float(read_answer(text, "number").key) == value, text


def test_examples_of_grouping():
    assert [shipped(numbers(), s) for s in ("CHF 4'500", "4 500,25 euros")] == ["4500", "4500.25"]
    assert [shipped(numbers(), s) for s in ("12.000 Euro", "1,250 kg", "2,5")] == [
        "12",
        "1250",
        None,
    ]


@pytest.mark.parametrize("gold", [german, str])
def test_dev_shows_a_decimal_comma(gold):
    policy = fitted(*task(amount, [german, lambda n: f"{german(n)} Euro"], gold=gold)).policy
    plain = fitted(*task(amount, [str, str])).policy
    assert policy.parts.dev.expected["accuracy"] == plain.parts.dev.expected["accuracy"]
    read = [shipped(policy, s) for s in ("12.000 Euro", "1,250 kg", "2,5", "2.5", "1,125")]
    assert list(map(float, read)) == [12000, 1.25, 2.5, 2.5, 1.125]
    assert [shipped(policy, answer) for answer in read] == read


@pytest.mark.parametrize(
    "locale", ["en_US", "en_GB", "de", "fr", "es", "pt", "it", "nl", "ru", "pl", "zh", "ja", "ko"]
)
def test_a_day_in_any_language(locale):
    rng = random.Random(0)
    for date in (day(rng) for _ in range(40)):
        for length in ("medium", "long", "full"):
            text = format_date(date, length, locale)
            if not (text.replace(".", "").replace("/", "").isdecimal() and date.day <= 12):
                assert read_answer(text, "date").key == date.isoformat(), text


@pytest.mark.parametrize(
    ("layout", "fourth_of_march"),
    [("%m/%d/%Y", "03/04/2031"), ("%d/%m/%Y", "04/03/2031"), ("%d.%m.%Y", "4.3.2031")],
)
@pytest.mark.parametrize("iso_gold", [False, True])
def test_dates_follow_devs_order(layout, fourth_of_march, iso_gold):
    write = lambda date: date.strftime(layout)  # noqa: E731
    policy = fitted(*task(day, [write], gold=str if iso_gold else write)).policy
    assert policy.parts.answers.kind == "date" and policy.parts.dev.expected["accuracy"] > 0.7
    same = ["The answer is Mar. 4, 2031.", "Die Antwort ist 4. März 2031.", "2031-03-04"]
    decision = decided(policy, [*same, "4th of March, 2031", *[fourth_of_march] * 2], "text")
    assert (decision.answer, decision.signals["agreement"]) == (fourth_of_march, 1)


def test_a_dot_within_a_date_does_not_end_the_answer():
    assert extract_answer("The answer is Mar. 14, 2031. It was a Friday.") == "Mar. 14, 2031"
    assert extract_answer("Die Antwort ist 14. März 2031.") == "14. März 2031"
    assert extract_answer("The answer is 14. In 2031, it will be 15.") == "14"


@pytest.mark.parametrize(
    ("samples", "agreement"),
    [
        (["5 g", "5 g", "5 mg", "5 mcg", "5 mcg"], 0.4),
        (["2 hours", "2 minutes", "2 h", "2", "2 min"], 0.6),
        (["$5", "€5", "5 euros", "5 dollars", "5 cents"], 0.4),
        (["5", "<5", "<5", "less than 5", "5"], 0.4),
        (["16 miles", "16", "16 mi", "16 apples", "16.0"], 1),
    ],
)
def test_samples_in_different_units_do_not_agree(samples, agreement):
    assert decided(numbers(), samples).signals["agreement"] == agreement


def dose(rng):
    return {"drug": f"drug{rng.randrange(999)}", "dose": rng.randrange(1, 500)}


@pytest.mark.parametrize("units", [["g"], ["g", "mg"]])
def test_a_field_in_different_units_is_disputed(units):
    def style(record):
        return json.dumps(
            record | {"dose": f"{record['dose']} {units[record['dose'] % len(units)]}"}
        )

    policy = fitted(*task(dose, [style], gold=json.dumps)).policy
    assert policy.parts.dev.expected["accuracy"] > 0.7

    def on(*doses):
        return decided(policy, [json.dumps({"drug": "drug1", "dose": each}) for each in doses])

    for doses in (["5 g", "5 g", "5 mg", "5 mcg", "5 mcg", "5 mg"], ["5", "<5"] * 3):
        assert (on(*doses).decision, on(*doses).disputed_fields) == ("REVIEW", ("dose",))
    assert on(*["5 g", "5 grams", "5g"] * 2).accepted
    assert on(*["5 kg"] * 6).reason_code == "unlike_dev"


def test_fields_have_dates_and_a_decimal_comma():
    def record(rng):
        return {"due": day(rng), "total": amount(rng)}

    def style(each):
        return json.dumps({"due": f"{each['due']:%d.%m.%Y}", "total": german(each["total"])})

    gold = lambda each: json.dumps(each, default=str)  # noqa: E731
    policy = fitted(*task(record, [style, gold], gold=gold)).policy
    assert policy.parts.answers.fields == {"due": "date", "total": "number"}
    assert policy.parts.dev.expected["accuracy"] > 0.7
    same = ['{"due": "03.04.2031", "total": "1.250"}', '{"due": "2031-04-03", "total": 1250.000}']
    assert decided(policy, same * 3).signals["agreement"] == 1


@cache
def invoices():
    traces, gold = make_invoices(120, 6)
    return fitted(traces, gold).policy, gold.gold[0]


@pytest.mark.parametrize(
    "wrap",
    [
        lambda r: r + '\nWith a discount I would add: {"discount": 5}',
        lambda r: r + '\nOr, with tax: {"total": 5}',
        lambda r: f"[{r}]",
        lambda r: f'{{"Order": {r}}}',
        lambda r: "{ // the vendor's bill\n" + r[1:-1] + " /* end */ }",
        json.dumps,
        lambda r: json.dumps({"name": "extract", "arguments": r}),
        lambda r: json.dumps([{"type": "function", "function": {"name": "f", "arguments": r}}]),
        lambda r: f'<tool_call>\n{{"name": "extract", "arguments": {r}}}\n</tool_call>',
    ],
)
@pytest.mark.parametrize("column", ["answer", "text"])
def test_the_record_is_the_object_with_devs_fields(wrap, column):
    policy, record = invoices()
    decision = decided(policy, wrap(record), column)
    assert decision.accepted and json.loads(decision.answer) == json.loads(record)


def test_an_assembled_record_without_a_verdict_is_unknown(tmp_path):
    traces, gold = make_invoices(160)
    settings = {"vote": {"method": "fields"}, "gate": {"max_review": 0.3}}
    truth = Study(tmp_path / "gold", traces, gold, **settings).steps()
    key, golds = fitted(traces, gold).policy.parts.answers.key, gold.set_index("item_id").gold
    right = [key(a) == key(golds[i]) for i, a in zip(traces.item_id, traces.answer, strict=True)]
    verdicts = traces[["item_id", "sample_index"]].assign(correct=right)
    fields = truth.json(layout.KIND)["reader"]["fields"]
    study = Study(tmp_path / "verdicts", traces, verdicts, answers={"fields": fields}, **settings)
    scored = study.steps("write_report").table(layout.SCORED)
    assert scored.assembled.sum() > 10 and (scored.correct.isna() == scored.assembled).all()
    known = truth.table(layout.SCORED).correct[~scored.assembled]
    assert list(scored.correct.dropna()) == list(known)
    metrics = study.json(layout.METRICS)
    assert metrics["items"] == len(known) and "have no verdict" in metrics["warnings"][-1]


def test_a_labelled_confidence_goes_before_one_in_passing():
    assert extract_confidence("Confidence: 35%\nThe old router gave a confidence of 0.99.") == 0.35


def test_a_box_that_is_only_mentioned_holds_nothing():
    assert extract_answer(r"It is \boxed{7}; see the \boxed command") == "7"


def test_a_primary_answer_may_be_a_completion():
    texts = ["The answer is 13."] * 6
    table = pd.DataFrame({"item_id": "x", "text": [*texts, texts[0]], "is_primary": [0] * 6 + [1]})
    policy = fitted(*task(lambda rng: rng.randrange(999))).policy
    assert policy.decide_table(table).answer[0] == "13"
    assert [policy.decide_texts(texts, primary=p).answer for p in (texts[0], "13")] == ["13", "13"]
