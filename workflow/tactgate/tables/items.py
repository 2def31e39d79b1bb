"""Hold items with their ids, groups and answer texts, and store a shard as an Arrow file."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tactgate.stats import ragged
from tactgate.stats.candidates import NO_ANSWER, NO_PRIMARY, Samples, is_channel
from tactgate.stats.ragged import Array


def codes(values: pa.Array, missing: int = NO_ANSWER) -> Array:
    return (values.fill_null(missing) if values.null_count else values).to_numpy()


def flags(values: pa.Array | pa.ChunkedArray) -> Array:
    return (values.fill_null(False) if values.null_count else values).to_numpy(zero_copy_only=False)


def nullable(index: Array) -> pa.Array:
    return pa.array(index, mask=index < 0)


def changes(values: pa.Array) -> Array:
    """Return True where a value differs from the one before it. The values must have no nulls."""
    heads = np.ones(len(values), dtype=bool)
    heads[1:] = flags(pc.not_equal(values[1:], values[:-1]))
    return heads


def recode(spelling: Array, new_code: Array) -> Array:
    """Renumber spellings; NO_ANSWER and NO_PRIMARY, being negative, find themselves at the end."""
    return np.append(new_code, [NO_PRIMARY, NO_ANSWER]).astype(np.int32)[spelling]


def order_vocabulary(readings: pa.StructArray) -> tuple[pa.StructArray, Array]:
    """Return the distinct readings in order of (key, shown), and each given one's code or -1."""
    table = pa.table({name: readings.field(name) for name in ("key", "shown")})
    order = pc.sort_indices(table, [("key", "ascending"), ("shown", "ascending")]).to_numpy()
    order = order[: len(order) - readings.field("key").null_count]
    ordered = readings.take(order)
    heads = changes(ordered.field("shown"))
    new_code = np.full(len(readings), NO_ANSWER)
    new_code[order] = heads.cumsum() - 1
    return ordered.filter(heads), new_code


def vocabulary_keys(vocabulary: pa.StructArray) -> tuple[pa.Array, Array]:
    """Return the `keys` and `key_of` of samples that use this vocabulary."""
    keys = vocabulary.field("key")
    return keys, (changes(keys).cumsum() - 1).astype(np.int32)


def used_models(model: Array | None, names: Sequence[str]) -> tuple[Array | None, tuple[str, ...]]:
    """Return `Samples.model` and `Samples.models`, keeping only the names that occur, sorted."""
    if model is None or model.max(initial=-1) < 0:
        return None, ()
    used = {names[at] for at in np.bincount(model + 1)[1:].nonzero()[0].tolist()}
    place = {name: at for at, name in enumerate(sorted(used))}
    return np.array([*(place.get(name, -1) for name in names), -1], np.int32)[model], tuple(place)


def known_tokens(tokens: Array | None) -> Array | None:
    return None if tokens is None or np.isnan(tokens).all() else tokens


@dataclass(frozen=True)
class Items:
    ids: pa.Array
    groups: pa.Array
    samples: Samples  # each item's samples, in order of (sample_index, model)
    vocabulary: pa.StructArray  # key, shown and loose of each spelling that `samples` numbers
    sample_index: Array  # each sample's index, which in a pool may restart for each model
    primary_index: Array  # the sample_index of each item's primary answer, or -1
    question: pa.Array  # null where the file has none
    numbered: Array  # whether the file gave the item's sample_index, or its rows were counted
    copy: Array  # whether the item is evidently another one again, and so counts for nothing

    def __len__(self) -> int:
        return len(self.ids)

    def shown(self, spelling: Array) -> pa.Array:
        return self.vocabulary.field("shown").take(nullable(spelling))

    def group_names(self) -> Array:
        return self.groups.to_numpy(zero_copy_only=False)

    def respelled(self, readings: pa.StructArray, spelling: Array) -> "Items":
        """Return the items with new `readings`, which `spelling` and the primary answers index."""
        vocabulary, code = order_vocabulary(readings)
        keys, key_of = vocabulary_keys(vocabulary)
        spelling, primary = recode(spelling, code), recode(self.samples.primary, code)
        samples = replace(
            self.samples, spelling=spelling, keys=keys, key_of=key_of, primary=primary
        )
        return replace(self, samples=samples, vocabulary=vocabulary)

    def take(self, items: Array) -> "Items":
        """Return some of the items, with only the spellings and models that they use."""
        rows = self.samples.rows_of(items)
        part = self.samples.select(items, rows)
        used = np.zeros(len(self.vocabulary) + 2, dtype=bool)
        used[part.spelling] = used[part.primary] = True
        vocabulary, new_code = self.vocabulary.filter(used[:-2]), used[:-2].cumsum() - 1
        samples = Samples(
            part.sizes,
            recode(part.spelling, new_code),
            *vocabulary_keys(vocabulary),
            part.confidence,
            recode(part.primary, new_code),
            *used_models(part.model, part.models),
            known_tokens(part.tokens),
        )
        return Items(
            self.ids.take(items),
            self.groups.take(items),
            samples,
            vocabulary,
            self.sample_index[rows],
            self.primary_index[items],
            self.question.take(items),
            self.numbered[items],
            self.copy[items],
        )

    @staticmethod
    def join(parts: Sequence["Items"]) -> "Items":
        vocabulary, new_code = order_vocabulary(pa.concat_arrays([p.vocabulary for p in parts]))
        new_codes = np.split(new_code, np.cumsum([len(part.vocabulary) for part in parts])[:-1])
        each = [part.samples for part in parts]
        samples = Samples(
            np.concatenate([s.sizes for s in each]),
            np.concatenate([recode(s.spelling, c) for s, c in zip(each, new_codes, strict=True)]),
            *vocabulary_keys(vocabulary),
            ragged.stack([s.confidence for s in each]),
            np.concatenate([recode(s.primary, c) for s, c in zip(each, new_codes, strict=True)]),
            *_joined_models(each),
        )
        if any(s.tokens is not None for s in each):
            tokens = [
                np.full(len(s.spelling), np.nan) if s.tokens is None else s.tokens for s in each
            ]
            samples = replace(samples, tokens=np.concatenate(tokens))
        return Items(
            pa.concat_arrays([part.ids for part in parts]),
            pa.concat_arrays([part.groups for part in parts]),
            samples,
            vocabulary,
            np.concatenate([part.sample_index for part in parts]),
            np.concatenate([part.primary_index for part in parts]),
            pa.concat_arrays([part.question for part in parts]),
            np.concatenate([part.numbered for part in parts]),
            np.concatenate([part.copy for part in parts]),
        )

    def write(self, path: Path) -> None:
        """Write one row for each item. Its answers end with the primary one, if `has_primary`."""
        samples, answers = self.samples, self.samples.spelling
        offsets = ragged.offsets_of(samples.sizes)
        if (has_primary := samples.primary != NO_PRIMARY).any():
            answers = np.insert(answers, offsets[1:][has_primary], samples.primary[has_primary])
        lists = {"sample_index": self.sample_index, **samples.confidence}
        if samples.model is not None:
            lists["model"] = pa.DictionaryArray.from_arrays(nullable(samples.model), samples.models)
        if samples.tokens is not None:
            lists["tokens"] = samples.tokens
        columns = {
            "item_id": self.ids,
            "group": self.groups,
            "has_primary": has_primary,
            "primary_index": self.primary_index,
            "numbered": self.numbered,
            "copy": self.copy,
            "answers": pa.LargeListArray.from_arrays(
                ragged.offsets_of(samples.sizes + has_primary),
                pa.DictionaryArray.from_arrays(nullable(answers), self.vocabulary, safe=False),
            ),
            **{name: pa.LargeListArray.from_arrays(offsets, v) for name, v in lists.items()},
        }
        if self.question.null_count < len(self):
            columns["question"] = self.question
        batch = pa.record_batch(columns)
        with pa.ipc.new_file(str(path), batch.schema) as writer:
            writer.write_batch(batch)

    @staticmethod
    def read(path: Path) -> "Items":
        batch = pa.ipc.open_file(pa.memory_map(str(path))).get_batch(0)
        names = batch.schema.names
        vocabulary = batch["answers"].values.dictionary
        spelling = codes(batch["answers"].values.indices)
        has_primary = flags(batch["has_primary"])
        primary = np.full(len(batch), NO_PRIMARY, dtype=np.int32)
        if has_primary.any():
            last = batch["answers"].offsets.to_numpy()[1:][has_primary] - 1
            primary[has_primary], spelling = spelling[last], np.delete(spelling, last)
        samples = Samples(
            np.diff(batch["sample_index"].offsets.to_numpy()),
            spelling,
            *vocabulary_keys(vocabulary),
            {name: batch[name].values.to_numpy() for name in filter(is_channel, names)},
            primary,
            tokens=batch["tokens"].values.to_numpy() if "tokens" in names else None,
        )
        if "model" in names:
            model = batch["model"].values
            models = tuple(model.dictionary.to_pylist())
            samples = replace(samples, model=codes(model.indices), models=models)
        return Items(
            batch["item_id"],
            batch["group"],
            samples,
            vocabulary,
            batch["sample_index"].values.to_numpy(),
            batch["primary_index"].to_numpy(),
            batch["question"] if "question" in names else pa.nulls(len(batch), pa.string()),
            *(
                flags(batch[name]) if name in names else np.zeros(len(batch), dtype=bool)
                for name in ("numbered", "copy")
            ),
        )


def _joined_models(each: Sequence[Samples]) -> tuple[Array | None, tuple[str, ...]]:
    names: list[str] = []
    model = []
    for part in each:
        own = np.broadcast_to(-1, len(part.spelling)) if part.model is None else part.model
        model.append(np.where(own < 0, -1, own + len(names)) if names else own)
        names += part.models
    return used_models(np.concatenate(model) if names else None, names)
