"""The batch baseline: Splink on DuckDB, with a model written for the benchmark's partners.

Usage: splink_dedupe.py RECORDS.csv FOLDER THRESHOLD...

It writes FOLDER/splink-THRESHOLD.csv for each. It is a script that imports nothing of ours, so that its
time and memory are Splink's alone.
"""

import logging
import sys

import duckdb
from splink import DuckDBAPI, Linker, SettingsCreator, block_on
from splink import comparison_level_library as levels
from splink import comparison_library as comparisons

CLEANING = r"""
    CREATE MACRO plain(value) AS
        nullif(trim(regexp_replace(strip_accents(lower(value)), '[^a-z0-9]+', ' ', 'g')), '');
    CREATE MACRO without_legal_form(value) AS
        regexp_replace(value, '( (inc|incorporated|llc|ltd|corp|corporation|co|and|gmbh|ag|ohg|kg))+$', '');
"""
CLEANED = r"""
    CREATE TABLE partner AS SELECT
        id, house_number, postcode, plain(street) AS street,
        plain(first_name) AS first_name, plain(last_name) AS last_name,
        without_legal_form(plain(company)) AS company, plain(coalesce(company, last_name)) AS name,
        nullif(regexp_replace(phone, '\D', '', 'g'), '0000000000') AS phone,
        nullif(lower(email), 'none@example.com') AS email
    FROM read_csv(?, all_varchar = true)
"""
BLOCKS = [
    ["phone"],
    ["email"],
    ["name", "first_name"],
    ["postcode", "left(name, 3)"],
    ["house_number", "left(name, 4)"],
    ["house_number", "left(street, 4)", "left(postcode, 2)"],
    ["left(street, 5)", "left(name, 5)"],
]


def model() -> SettingsCreator:
    given_name = [
        levels.NullLevel("first_name"),
        levels.ExactMatchLevel("first_name", term_frequency_adjustments=True),
        levels.JaroWinklerLevel("first_name", 0.88),
        levels.CustomLevel("left(first_name_l, 1) = first_name_r OR left(first_name_r, 1) = first_name_l"),
        levels.ElseLevel(),
    ]
    # Relatives share all of these. As separate comparisons they would outweigh a different given name.
    number, postcode, phone = (f"{name}_l = {name}_r" for name in ("house_number", "postcode", "phone"))
    street = "jaro_winkler_similarity(street_l, street_r) > 0.88"
    nearness = [
        f"{number} AND ({postcode} OR {street})",
        f"{postcode} AND {street}",
        phone,
        f"{number} OR {postcode} OR {street}",
    ]
    surname = comparisons.JaroWinklerAtThresholds("last_name", [0.95, 0.88])
    company = comparisons.LevenshteinAtThresholds("company", 2)
    return SettingsCreator(
        link_type="dedupe_only",
        unique_id_column_name="id",
        retain_matching_columns=False,
        blocking_rules_to_generate_predictions=[block_on(*parts) for parts in BLOCKS],
        comparisons=[
            comparisons.CustomComparison(given_name, "first_name"),
            surname.configure(term_frequency_adjustments=True),
            company.configure(term_frequency_adjustments=True),
            comparisons.CustomComparison([*map(levels.CustomLevel, nearness), levels.ElseLevel()], "home"),
            comparisons.LevenshteinAtThresholds("email", 2),
        ],
    )


def train(linker: Linker) -> None:
    same_email, same_person = block_on("email"), block_on("last_name", "first_name", "postcode")
    certain = [same_email, block_on("name", "first_name", "postcode")]
    linker.training.estimate_probability_two_random_records_match(certain, recall=0.6)
    linker.training.estimate_u_using_random_sampling(max_pairs=2e6)
    for block in (same_email, same_person):
        linker.training.estimate_parameters_using_expectation_maximisation(
            block, estimate_without_term_frequencies=True
        )


def main(records: str, folder: str, *thresholds: str) -> None:
    connection = duckdb.connect()
    connection.execute(CLEANING).execute(CLEANED, [records])
    partners = DuckDBAPI(connection=connection).register(connection.table("partner"))
    linker = Linker(partners, model(), log_level=logging.ERROR)
    train(linker)
    pairs = linker.inference.predict(threshold_match_probability=min(map(float, thresholds)))
    for threshold in thresholds:
        clusters = linker.clustering.cluster_pairwise_predictions_at_threshold(pairs, float(threshold))
        labels = clusters.as_duckdbpyrelation().project("id, cluster_id AS cluster")
        labels.write_csv(f"{folder}/splink-{threshold}.csv")


if __name__ == "__main__":
    main(*sys.argv[1:])
