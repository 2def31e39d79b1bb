"""Choose how answers are read, from dev alone."""

from collections import Counter
from typing import Any

import pyarrow as pa
from msgspec.structs import replace

from tactgate.answers.extraction.final_answer import decoded
from tactgate.answers.numbers.conventions import Conventions
from tactgate.answers.reader import Reader
from tactgate.answers.reading import REPLY
from tactgate.base.errors import InputError, few
from tactgate.base.structs import as_json
from tactgate.fitting.answers.convention_selection import fit_conventions
from tactgate.fitting.answers.field_kinds import are_records, choose_fields, field_warnings
from tactgate.fitting.answers.form import fit_form
from tactgate.fitting.answers.frame_selection import with_frames
from tactgate.fitting.answers.kind_signs import KIND_TESTS, Dev, are_numbers_if_rewritten
from tactgate.fitting.answers.kind_trial import Trial, case_matters, try_kind
from tactgate.fitting.answers.label_set import are_label_sets, label_reader, label_sets_reader
from tactgate.fitting.answers.witness import witness
from tactgate.policy.forms import AnyForm
from tactgate.stats.ragged import Array
from tactgate.tables.items import Items

# The `text` kind must change more than this share of the items. Any other kind must change one.
_MIN_CHANGED = {"text": 0.01}
_MAX_LOSS = 0.01
_WARNING_SHARE = 0.1  # the share of dev's samples that may be unread or unlike gold


def choose_reader(
    items: Items, gold_item: Array, rows: pa.Table, requested: Reader
) -> tuple[Reader, dict[str, Any]]:
    """Choose a reader for `items` as spelled. Also return `kind.json`, with the answers' form."""
    dev, trials = Dev(items, gold_item, rows, requested), list[Trial]()
    if requested.kind == "json" or (requested.kind == "auto" and are_records(dev)):
        reader = choose_fields(dev, lambda values: _choose_kind(values, [])[0])
        reason = "Dev's answers are JSON objects."
    else:
        reader, reason = _choose_labels_or_open(dev, trials)
        reader = replace(reader, fields={}, witness=witness(reader, dev.spellings))
    if requested.kind != "auto":
        reason = f"answers.kind is set to {requested.kind}."
    if reader.frames:
        reason += f" Replies give the answer in {few(reader.frames, 3)}."
    form = fit_form(dev, reader)
    evidence = {
        "asked": requested.kind,
        "kind": reader.kind,
        "form": as_json(form),
        "items": len(items),
        "trials": [trial._asdict() for trial in trials],
        "real_answers": list(reader.real_answers),
        "gold_lists": reader.gold_lists,
        "failed_samples": sum(dev.failures.values()),
        "reason": reason,
        "warnings": _warnings(dev, reader, form) + field_warnings(dev, reader),
    }
    return reader, evidence


def _choose_labels_or_open(dev: Dev, trials: list[Trial]) -> tuple[Reader, str]:
    """Prefer a closed set of labels, unless dev shows that another kind reads it better."""
    if dev.share(decoded, dev.replies) > 0.5:
        dev = Dev(dev.items, dev.gold_item, dev.rows, replace(dev.requested, encoded=True))
    kind = dev.requested.kind
    labels = label_reader(dev, kind == "label") if kind in ("auto", "label") else None
    if kind == "label":
        if labels is None:
            raise InputError("answers.kind is label, but dev's gold is not short labels")
        return labels, ""
    other, reason = _choose_open(dev, trials)
    if labels is None or other.kind in ("exact", "date", "labels"):
        return other, reason
    if other.kind == "sentence":  # Sentences are graded differently, so count label replies.
        known = {label.key for label in labels.label_set.readings}
        better = len(known) <= 3 or dev.share(lambda s: labels.key(s) in known, dev.replies) > 0.5
    else:
        hits, others = (_right_samples(dev, reader) for reader in (labels, other))
        # `choice` also reads an option's text and sets of letters, so a tie goes to it.
        better = hits > others if other.kind == "choice" else hits >= (1 - _MAX_LOSS) * others
    if not better:
        return other, reason
    names = sorted(label.shown for label in labels.label_set.readings)
    return labels, f"Dev's answers are {len(names):,} labels: {few(names)}."


def _right_samples(dev: Dev, reader: Reader) -> int:
    expected = dev.expected_keys(reader)
    return sum(samples for item, text, samples in dev.drawn if reader.key(text) in expected[item])


def _choose_open(dev: Dev, trials: list[Trial]) -> tuple[Reader, str]:
    """Find the answers in their frames, bring them to one convention, and then choose a kind."""
    framed, kind, reason = with_frames(dev), dev.requested.kind, ""
    if framed.frames or framed.encoded or any(REPLY in text[1:] for text in dev.spellings):
        dev = dev.rewritten(framed.locate)
    frames = {"frames": framed.frames, "other_frames": framed.other_frames}
    if kind == "labels" or (kind == "auto" and are_label_sets(dev)):
        reader = label_sets_reader(dev)
        reason = f"Dev's answers are sets of {len(reader.labels):,} labels."
        return replace(reader, **frames), reason
    pairs = [(text, gold) for item, text, _ in dev.drawn for gold in dev.gold_by_item[item][:1]]
    style, gold_style = fit_conventions([text for _, text, _ in dev.drawn], list(dev.gold), pairs)
    if kind == "auto":
        if are_numbers_if_rewritten(dev, style, gold_style):
            how = "with a decimal comma" if not style.out_of else f"out of {style.out_of}"
            kind, reason = "number", f"Dev's answers are numbers, written {how}."
        else:
            kind, reason = _choose_kind(dev, trials)
    if kind not in ("number", "date"):
        style = gold_style = Conventions()
    reader = replace(dev.reader(kind), conventions=style, gold_conventions=gold_style)
    return replace(reader, **frames), reason


def _choose_kind(dev: Dev, trials: list[Trial]) -> tuple[str, str]:
    """Return the first kind that suits the answers and passes a trial against `plain`, and why."""
    if case_matters(dev):
        return "exact", "Dev's gold tells apart answers that differ only in their case."
    reason = "No other kind suits dev's answers."
    for kind, (suits, what) in KIND_TESTS.items():
        if not suits(dev):
            continue
        # Sentences are graded in their own way, and `date` joins only spellings of one day.
        if kind in ("sentence", "date"):
            return kind, f"Most of dev's answers are {what}."
        trials.append(trial := try_kind(dev, kind))
        if (objection := _objection(trial)) is None:
            return kind, f"Dev's answers are {what}: {trial.summary()}."
        reason = f"Dev's answers look like {what}, but reading them as such {objection}."
        if trial.told_apart:
            break  # A looser kind after it would join the same answers.
    return "plain", reason


def _objection(trial: Trial) -> str | None:
    if trial.told_apart:
        return f"joins answers that gold tells apart, in {trial.told_apart:,} item(s)"
    if trial.changed <= _MIN_CHANGED.get(trial.kind, 0) * trial.items:
        return f"changes only {trial.changed:,} item(s)" if trial.changed else "changes no item"
    if (trial.accuracy or 0) < (trial.plain_accuracy or 0) - _MAX_LOSS:
        return f"does worse: {trial.summary()}"
    return None


def _warnings(dev: Dev, reader: Reader, form: AnyForm | None) -> list[str]:
    warnings, total = [], sum(dev.spellings.values())
    if (failed := sum(dev.failures.values())) > total / 20:
        warnings.append(
            f"{failed / total:.0%} of dev's answers, such as {few(dev.failures, 3)}, are marks of "
            "a failure and count as no answer. One is an answer only if dev's gold has it."
        )
    unread, unlike, drawn = Counter[str](), Counter[str](), sum(each[2] for each in dev.drawn)
    for _, spelling, samples in dev.drawn:
        reading = reader.read(spelling)
        if not reading and spelling.strip() and spelling not in dev.failures:
            unread[spelling.rpartition(REPLY)[2][-60:]] += samples
        elif reading and form and not form.admits(reading.key):
            unlike[reading.shown] += samples
    advice = "Set answers.pattern to say where the answer is."
    if dev.requested.kind != "auto":
        advice = "Leave the setting out, and a kind is chosen for them."
    if unread.total() > _WARNING_SHARE * drawn and reader.kind != "json":
        warnings.append(
            f"{unread.total() / drawn:.0%} of dev's answers count as no answer under answers.kind "
            f"{reader.kind}, such as those that end in {_commonest(unread)}. {advice}"
        )
    if unlike.total() > _WARNING_SHARE * drawn:
        source = "its gold" if dev.gold else "its usual answers"
        warnings.append(
            f"{unlike.total() / drawn:.0%} of dev's answers, such as {_commonest(unlike)}, are "
            f"read as something that {source} never is, and such an answer is never accepted. If "
            "they are misread, set answers.kind or answers.pattern."
        )
    return warnings


def _commonest(texts: Counter[str]) -> str:
    return few(sorted(texts, key=lambda text: (-texts[text], text))[:2])
