"""Both engines answer random questions rightly. A new release of either must pass this."""

import os
import re
import shutil
from collections import Counter

import pytest
from support.known_graph import rows_of
from support.questions import questions

from regfuse.graphstore import open_store
from regfuse.graphstore.embedded import building


@pytest.fixture(scope="module")
def random_questions(known_graph):
    """REGFUSE_TEST_QUESTIONS=2000 makes this a longer trial."""
    return list(questions(known_graph, int(os.environ.get("REGFUSE_TEST_QUESTIONS", 100))))


def test_the_questions_cover_the_language(random_questions):
    texts = [question.text for question in random_questions]
    for words in (
        "OPTIONAL MATCH",
        "EXISTS",
        "UNWIND",
        "*1..2",
        "WITH DISTINCT",
        "LIMIT $",
        " OR ",
    ):
        assert any(words in text for text in texts), words
    for aggregate in ("count(DISTINCT", "min(", "max(", "sum("):
        assert any(aggregate in text for text in texts), aggregate
    assert any(text.count("$p0") > 1 for text in texts)
    assert any(text.count("]-") > 3 for text in texts)
    assert sum(bool(question.rows) for question in random_questions) > 0.8 * len(texts)


def test_every_answer_is_the_true_one(random_questions, known_store):
    check(random_questions, known_store)


def test_the_lean_index_answers_as_truly(random_questions, known_folder, tmp_path, monkeypatch):
    monkeypatch.setattr(building, "_QUICK_ROWS", 100)
    shutil.copytree(known_folder, tmp_path / "store", ignore=shutil.ignore_patterns("*.lbug"))
    with open_store(tmp_path / "store") as store:
        check([one for one in random_questions if re.search("pmids|score", one.text)], store)


def check(random_questions, known_store):
    assert random_questions
    wrong = []
    for question in random_questions:
        rows = rows_of(known_store.query(question.text, question.parameters))
        arranged = list if question.ordered else Counter
        if arranged(rows) != arranged(question.answer):
            wrong.append(f"{question.text}\nwith {question.parameters}")
    assert not wrong, f"{len(wrong)} answers are wrong. The shortest:\n{min(wrong, key=len)}"
