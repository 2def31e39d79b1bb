"""Check that one model's samples are each drawn afresh, and all come from the same model."""

from collections.abc import Iterator
from itertools import groupby
from operator import attrgetter

from tactgate.base.errors import InputError, few
from tactgate.importers.api.cache_hits import CacheDetector
from tactgate.importers.log_entry import ResponseKey
from tactgate.sampling.independence import check_long_copies, texts_vary
from tactgate.sampling.response import Reply, read_reply
from tactgate.sampling.run_config import ModelSource
from tactgate.sampling.run_state import RunState
from tactgate.sampling.store import Store, StoredResponse

# A resumed run first reads this many stored responses, to learn the server's model and its ids.
_RECALLED = 256
_REMEMBERED_IDS = 10_000
_CACHE = (
    "a cache is answering for {name!r}: a reply came back with the id and the text of an earlier "
    "one, so it is no new sample. Such copies are left out. Turn the cache off, or add --seed 0, "
    "which makes every request differ, and go on in this folder."
)


class SeriesGuard:
    """A guard checks a model's stored and new responses, and fails the run on a suspect one."""

    def __init__(self, source: ModelSource, store: Store, run: RunState) -> None:
        self._name, self._store, self._run = source.name, store, run
        self._detector, self._cached = CacheDetector(_REMEMBERED_IDS), False
        self._varied, self._replies = False, 0
        self._recalled_items: set[str] = set()
        latest = store.latest_responses(self._name, _RECALLED)
        self._first_recalled = latest[0].number if latest else 0
        self._models: list[str] = []
        for response in latest:
            if reply := read_reply(response.body):
                self._detector.add(response.item, reply.key)
                self._learn_model(reply)
        if source.reported_model:
            self._models = [source.reported_model]
        self._check_for_cache()

    @property
    def reported_model(self) -> str | None:
        """Return the first name that the server is known to have given this model."""
        return next(iter(self._models), None)

    def recall(self, item: str) -> None:
        """Read an item's older responses, so that a cache cannot serve them to this run again."""
        if self._first_recalled and item not in self._recalled_items:
            self._recalled_items.add(item)
            for response in self._store.responses(self._name, item):
                if response.number < self._first_recalled:
                    self._detector.add(item, _key(response))

    def admits(self, reply: Reply) -> bool:
        """Return whether a reply is of this series' model. If it is not, the run fails."""
        is_new = reply.model and self._models and reply.model not in self._models
        if is_new and not self._run.limits.allow_model_change:
            self._run.fail(
                f"the server now reports the model {few([reply.model])}, but the earlier samples "
                f"of {self._name!r} came from {few(self._models)}. Go back to that model, or "
                "sample the new one under another --name and fit a policy on it. If the names "
                "stand for one model, add --allow-model-change."
            )
            return False
        self._learn_model(reply)
        return True

    def check(self, item: str, reply: Reply) -> None:
        """Check a reply that has just been stored against those before it."""
        self._detector.add(item, reply.key)
        self._check_for_cache()
        self._replies += 1
        # This check reads many stored samples, so in a long run it grows rarer.
        if self._replies < 128 or self._replies.bit_count() == 1:
            self.check_texts()

    def check_texts(self) -> None:
        """Fail the run if the stored texts are too alike to be independent."""
        if self._run.limits.allow_identical:
            return
        try:
            self._varied = self._varied or texts_vary(self._store.repeats(self._name))
            check_long_copies(self._store.latest_texts(self._name))
        except InputError as error:
            self._run.fail(str(error))

    def finish(self) -> None:
        """Empty the slots that cache hits have filled, so that a later run fills them properly."""
        self._check_for_cache(finished=not self._run.stopping)
        if self._cached:
            self._store.remove_samples(self._name, [*self._copies()])
        elif self._replies:
            self.check_texts()

    def _learn_model(self, reply: Reply) -> None:
        if reply.model and reply.model not in self._models:
            self._models.append(reply.model)

    def _check_for_cache(self, finished: bool = False) -> None:
        if self._detector.found_cache(finished):
            self._cached = True
            self._run.fail(_CACHE.format(name=self._name))

    def _copies(self) -> Iterator[tuple[str, int]]:
        for item, responses in groupby(self._store.responses(self._name), attrgetter("item")):
            detector = CacheDetector()
            yield from ((item, each.number) for each in responses if detector.add(item, _key(each)))


def _key(response: StoredResponse) -> ResponseKey | None:
    reply = read_reply(response.body)
    return reply.key if reply else None
