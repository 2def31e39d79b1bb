# /// script
# requires-python = ">=3.11"
# dependencies = ["pyarrow", "rich", "torch", "transformers>=4.56"]
# ///
"""Sample the demo traces from a small open language model.

Questions are made by program, so gold is exact. This runs outside the workflow and declares its
own dependencies above:

    uv run data/demo/generate.py --out data/demo
"""

import argparse
import random
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
import torch
from rich.progress import track
from transformers import AutoModelForCausalLM, AutoTokenizer, DynamicCache

MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"
TEMPERATURE = 0.9
MAX_NEW_TOKENS = 44
QUESTIONS_PER_BATCH = 8
PROMPT = """Answer each question on one line.

Q: What is 7 * 6 + 15?
A: 7 * 6 = 42, 42 + 15 = 57. The answer is 57.
Q: What is 34 + 28 - 9?
A: 34 + 28 = 62, 62 - 9 = 53. The answer is 53.
Q: Mia has 4 boxes of 6 pens. She gives away 5 pens. How many pens are left?
A: 4 * 6 = 24, 24 - 5 = 19. The answer is 19.
Q: What is 12 * 4 + 37?
A: 12 * 4 = 48, 48 + 37 = 85. The answer is 85.
Q: What is 51 + 17 - 23?
A: 51 + 17 = 68, 68 - 23 = 45. The answer is 45.
Q: Leo has 8 bags of 7 shells. He gives away 19 shells. How many shells are left?
A: 8 * 7 = 56, 56 - 19 = 37. The answer is 37.
"""
FINAL_ANSWER = re.compile(r"The answer is (-?\d+)")


@dataclass(frozen=True)
class Question:
    group: str
    text: str
    gold: int


@dataclass
class Sample:
    """One completion in progress. `path` lists the cache slots that it may attend to."""

    path: list[int]
    logits: torch.Tensor
    tokens: list[int] = field(default_factory=list)
    logprobs: list[float] = field(default_factory=list)
    finished: bool = False


def draw_question(kind: int, rng: random.Random) -> Question:
    if kind == 0:
        a, b, c = rng.randint(12, 59), rng.randint(3, 12), rng.randint(11, 99)
        return Question("multiply_add", f"What is {a} * {b} + {c}?", a * b + c)
    if kind == 1:
        a, b = rng.randint(21, 199), rng.randint(21, 99)
        c = rng.randint(11, min(99, a + b - 1))
        return Question("add_subtract", f"What is {a} + {b} - {c}?", a + b - c)
    name, pronoun = rng.choice([("Ana", "She"), ("Tom", "He"), ("Zoe", "She"), ("Sam", "He")])
    box, thing = rng.choice(["boxes", "bags", "packs"]), rng.choice(["cards", "eggs", "stamps"])
    a, b = rng.randint(4, 24), rng.randint(6, 24)
    c = rng.randint(2, min(99, a * b - 1))
    text = (
        f"{name} has {a} {box} of {b} {thing}. {pronoun} gives away {c} {thing}. "
        f"How many {thing} are left?"
    )
    return Question("story", text, a * b - c)


def draw_questions(count: int, seed: int) -> list[Question]:
    """Distinct questions, the three kinds in turn, none of them a worked example."""
    rng = random.Random(seed)
    questions: dict[str, Question] = {}
    while len(questions) < count:
        question = draw_question(len(questions) % 3, rng)
        if question.text not in PROMPT:
            questions.setdefault(question.text, question)
    return list(questions.values())


class TreeSampler:
    """Keeps a batch as a tree in one key-value cache, so a shared prefix is computed once."""

    def __init__(self, seed: int) -> None:
        self.tokenizer: Any = AutoTokenizer.from_pretrained(MODEL)
        self.model: Any = AutoModelForCausalLM.from_pretrained(MODEL, dtype=torch.float32).eval()
        self.rng = random.Random(seed)
        self.cache = DynamicCache()
        self.prompt = self.extend([([], self.tokenizer.encode(PROMPT))])[0][0]

    def extend(
        self, branches: list[tuple[list[int], list[int]]]
    ) -> list[tuple[list[int], torch.Tensor]]:
        """Append tokens to each (path, tokens) branch; return its new path and next logits."""
        used = self.cache.get_seq_length()
        tokens = [token for _, new in branches for token in new]
        mask = torch.full((len(tokens), used + len(tokens)), float("-inf"))
        positions: list[int] = []
        paths, last_rows = [], []
        for path, new in branches:
            for _ in new:
                row = len(positions)
                positions.append(len(path))
                path = [*path, used + row]
                mask[row, path] = 0
            paths.append(path)
            last_rows.append(len(positions) - 1)
        output = self.model(
            input_ids=torch.tensor([tokens]),
            position_ids=torch.tensor([positions]),
            attention_mask=mask[None, None],
            past_key_values=self.cache,
            logits_to_keep=torch.tensor(last_rows),
        )
        return list(zip(paths, output.logits[0], strict=True))

    def draw_token(self, sample: Sample) -> None:
        cumulative = torch.softmax(sample.logits / TEMPERATURE, -1).cumsum(0)
        token = int(torch.searchsorted(cumulative, self.rng.random() * cumulative[-1]))
        if token == self.tokenizer.eos_token_id or "\n" in self.tokenizer.decode([token]):
            sample.finished = True
            return
        sample.tokens.append(token)
        sample.logprobs.append(float(torch.log_softmax(sample.logits, -1)[token]))

    def complete(self, questions: list[Question], count: int) -> list[list[Sample]]:
        roots = self.extend(
            [(self.prompt, self.tokenizer.encode(f"Q: {q.text}\nA:")) for q in questions]
        )
        pools = [[Sample(path, logits) for _ in range(count)] for path, logits in roots]
        running = [sample for pool in pools for sample in pool]
        for _ in range(MAX_NEW_TOKENS):
            for sample in running:
                self.draw_token(sample)
            running = [sample for sample in running if not sample.finished]
            if not running:
                break
            twins: dict[tuple[int, int], list[Sample]] = {}
            for sample in running:
                twins.setdefault((sample.path[-1], sample.tokens[-1]), []).append(sample)
            grown = self.extend([(same[0].path, same[0].tokens[-1:]) for same in twins.values()])
            for same, (path, logits) in zip(twins.values(), grown, strict=True):
                for sample in same:
                    sample.path, sample.logits = path, logits
        self.cache.crop(len(self.prompt) - self.cache.get_seq_length())
        return pools


def sample_row(sample: Sample, text: str) -> dict[str, Any]:
    found = FINAL_ANSWER.search(text) if sample.finished else None
    logprobs = sample.logprobs
    return {
        "answer": found.group(1) if found else None,
        "confidence": round(sum(logprobs) / len(logprobs), 5) if logprobs else None,
        "confidence_min": round(min(logprobs), 5) if logprobs else None,
        "text": text,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description="Sample the demo traces.")
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--questions", type=int, default=1200)
    parser.add_argument("--samples", type=int, default=12)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    torch.set_grad_enabled(False)
    torch.set_flush_denormal(True)
    questions = draw_questions(args.questions, args.seed)
    ids = [f"q{number:04d}" for number in range(len(questions))]
    sampler = TreeSampler(args.seed)
    rows = []
    for start in track(range(0, len(questions), QUESTIONS_PER_BATCH), "Sampling"):
        batch = questions[start : start + QUESTIONS_PER_BATCH]
        for at, pool in enumerate(sampler.complete(batch, args.samples), start):
            for index, sample in enumerate(pool):
                text = sampler.tokenizer.decode(sample.tokens).strip()
                where = {"item_id": ids[at], "sample_index": index, "group": questions[at].group}
                rows.append(where | sample_row(sample, text))
    gold = {
        "item_id": ids,
        "gold": [str(question.gold) for question in questions],
        "question": [question.text for question in questions],
    }
    args.out.mkdir(parents=True, exist_ok=True)
    pq.write_table(
        pa.Table.from_pylist(rows), args.out / "trajectories.parquet", compression="zstd"
    )
    pq.write_table(pa.table(gold), args.out / "gold.parquet", compression="zstd")


if __name__ == "__main__":
    main()
