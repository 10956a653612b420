"""Tenants that are too small to tune on alone."""

import polars as pl
import pytest

from matcher_server import dedupe
from matcher_server.batch.tenant_pool import pooled_tenants
from tests.invented import pairs_sharing, partners

TRUTH = partners(900).with_columns(tenant=(pl.col("entity").rank("dense") % 12).cast(pl.String))
RECORDS = TRUTH.drop("entity")


@pytest.fixture(scope="module")
def result():
    return dedupe(RECORDS)


def test_they_are_fitted_together(result):
    assert result.summary.tuning.method.startswith("fitted")
    found, true = pairs_sharing(result.table, "cluster"), pairs_sharing(TRUTH, "entity")
    assert len(found & true) >= 0.97 * max(len(found), len(true))


def test_the_saved_rules_give_the_same_clusters(result, tmp_path):
    result.tuning.save(tmp_path / "rules")
    assert dedupe(RECORDS, config=tmp_path / "rules").table.equals(result.table)


def test_a_partner_that_every_tenant_has_is_no_duplicate():
    own = partners(120, duplicates=0).drop("entity")
    result = dedupe(pl.concat(own.with_columns(tenant=pl.lit(tenant)) for tenant in "ABC"))
    assert result.summary.counts["partners"] == 360


@pytest.mark.parametrize(
    ("sizes", "pooled"),
    [([40, 90, 1], [1, 0]), ([40], []), ([40, 5000], []), ([4000] * 7, [0, 1, 2, 3, 4]), ([], [])],
)
def test_the_largest_tenants_are_pooled_until_they_are_enough(sizes, pooled):
    table = pl.DataFrame({"records": sizes}, {"records": pl.Int64}).with_row_index("tenant")
    assert pooled_tenants(table).to_list() == pooled
