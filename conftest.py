"""Run the examples in the package's docstrings, in a folder that has the files they name."""

import random
import re
import shutil

import pytest

import tactgate


def pytest_ignore_collect(collection_path):
    """Keep doctest from importing modules without examples, since some run or load slowly."""
    if collection_path.suffix == ".py" and not collection_path.name.startswith("test_"):
        return not re.search(rb"(?m)^ *>>> ", collection_path.read_bytes()) or None
    return None


@pytest.fixture(scope="session")
def example_files(tmp_path_factory):
    """Write 600 items of eight samples, their gold, and the policy that is fitted on them."""
    folder, rng = tmp_path_factory.mktemp("examples"), random.Random(0)
    traces, gold = ["item_id,sample_index,answer,confidence"], ["item_id,gold"]
    for item in range(600):
        ease = rng.random() ** 0.6
        gold.append(f"q{item},{item}")
        for index in range(8):
            right = rng.random() < ease
            answer = item if right else item + 1 + int(3 * rng.random())
            traces.append(f"q{item},{index},{answer},{0.2 + 0.15 * right + 0.6 * rng.random():.3f}")
    (folder / "traces.csv").write_text("\n".join(traces))
    (folder / "gold.csv").write_text("\n".join(gold))
    tactgate.fit(folder / "traces.csv", folder / "gold.csv").policy.save(folder / "results/frozen")
    return folder


@pytest.fixture(autouse=True)
def in_example_folder(request):
    """Give each doctest its own copy of the files as its working folder."""
    if isinstance(request.node, pytest.DoctestItem):
        files, folder = map(request.getfixturevalue, ("example_files", "tmp_path"))
        shutil.copytree(files, folder, dirs_exist_ok=True)
        request.getfixturevalue("monkeypatch").chdir(folder)
