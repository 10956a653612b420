"""Every way of judging a pair gives the same verdict."""

import random
from dataclasses import replace
from itertools import combinations

import numpy as np
import polars as pl
import pytest

from matcher_server import Matcher, dedupe, tune
from matcher_server.columns.mapped_table import MappedTable
from matcher_server.pipeline.all_pairs import frequencies_of, graders_for
from matcher_server.pipeline.distinct_records import DistinctRecords
from matcher_server.pipeline.rulebook import Rulebook
from matcher_server.rules.contents import SHIPPED
from matcher_server.rules.models import Pattern
from matcher_server.scoring.batch_scorer import BatchScorer
from matcher_server.scoring.model import Statistics
from matcher_server.scoring.pattern_masks import NO_PATTERN
from matcher_server.scoring.query_scorer import QueryScorer
from tests.invented import crowded, partners


def untidy(count, seed):
    """With swapped names, names of unknown kind, gaps, and a phone that too many share."""
    dice = random.Random(seed)
    rows = partners(count, duplicates=0.5, seed=seed).drop("entity").to_dicts()
    for row in rows:
        if (luck := dice.random()) < 0.15:
            row["first_name"], row["last_name"] = row["last_name"], row["first_name"]
        elif luck < 0.35:
            parts = [row.pop(name) for name in ("company", "first_name", "last_name")]
            row["name"] = " ".join(filter(None, parts))
        if dice.random() < 0.3:
            row["phone"] = "(617) 253-1000"
        row[dice.choice(["street", "first_name", "city", "email"])] = None
    return pl.DataFrame(rows, infer_schema_length=None)


def with_many_patterns(rulebook, dice):
    file, names = rulebook.rules.patterns["duplicate"], rulebook.profiles["duplicate"].model.names
    added = []
    for number in range(70):
        probability = round(dice.random(), 2)
        grades = {
            name: "".join([dice.choice("AF?-"), *dice.sample("BCDE", 2)]) for name in dice.sample(names, 4)
        }
        verdict = {"probability": probability, "outcome": file.outcome(probability)}
        added.append(Pattern(id=f"r{number}", grades=grades, at_most=dice.random() < 0.3, **verdict))
    file = file.model_copy(update={"pattern": added + file.pattern})
    return Rulebook(replace(rulebook.rules, patterns={**rulebook.rules.patterns, "duplicate": file}))


@pytest.mark.parametrize("seed", [1, 2])
@pytest.mark.parametrize("tuned", [False, True])
def test_compare_check_and_dedupe_judge_a_pair_alike(tmp_path, seed, tuned):
    records, config = untidy(300, seed), tmp_path if tuned else SHIPPED / "config"
    if tuned:
        tune(records).save(config)
    result, matcher = dedupe(records, config=config), Matcher(records, config)
    verdicts = (
        result.table.drop_nulls("matched_id").select("id", "matched_id", "probability", "pattern").rows()
    )
    verdicts += result.review.select("left_id", "right_id", "probability", "pattern").rows()
    checked = 0
    for left, right, *verdict in verdicts:
        compared = matcher.compare(matcher.get(left), matcher.get(right))
        assert [compared.probability, compared.pattern] == verdict
        for hit in matcher.check(matcher.get(left), limit=100).matches:
            if hit.id == right:
                assert [hit.probability, hit.pattern] == verdict
                checked += 1
    assert checked == len(verdicts) > 100


@pytest.mark.parametrize("seed", [1, 2])
@pytest.mark.parametrize("rules", ["shipped", "tuned", "many patterns", "several values"])
def test_judging_arrays_with_pruning_equals_judging_each_pair(shipped, seed, rules):
    records, rulebook = untidy(120, seed), shipped
    if rules == "tuned":
        rulebook = tune(untidy(400, seed)).rulebook
    elif rules == "many patterns":
        rulebook = with_many_patterns(shipped, random.Random(seed))
    elif rules == "several values":
        records = crowded(120, seed)
    model = rulebook.profiles["duplicate"].model
    distinct = DistinctRecords.of(rulebook.cleaning.table(MappedTable.of(records, rulebook.mapping)))
    scored = model.with_frequencies(frequencies_of(model, distinct))
    columns = zip(distinct.columns, distinct.counts, strict=True)
    counts = [dict(zip(column.values, each.tolist(), strict=True)) for column, each in columns]
    values = list(map(distinct.values, range(len(distinct))))
    scorers = [QueryScorer(scored, each, Statistics(records.height, counts)) for each in values]
    expected = {}
    for left, right in combinations(range(len(distinct)), 2):
        verdict = scorers[left].against(values[right])
        pattern = model.patterns.patterns.index(verdict.pattern) if verdict.pattern else NO_PATTERN
        expected[left, right] = verdict.probability, pattern

    arrays = BatchScorer(model, graders_for(rulebook, distinct))
    for least in (0, 0.01, model.rules.suspect_at, model.rules.pass_at):
        judged = arrays(*np.array(list(expected)).T, least)
        pairs = zip(judged.left.tolist(), judged.right.tolist(), strict=True)
        verdicts = zip(judged.probability.tolist(), judged.pattern.tolist(), strict=True)
        found = dict(zip(pairs, verdicts, strict=True))
        assert found == {pair: verdict for pair, verdict in expected.items() if verdict[0] >= least}
        assert found
