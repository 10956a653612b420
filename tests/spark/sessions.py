"""What the Spark tests need to start a session, or to say why they cannot."""

import os
from importlib.util import find_spec

import pytest

# The tables are tiny, so compiling and replanning queries would be nearly all of the time.
QUICK = {
    "spark.master": "local[2]",
    "spark.driver.memory": "1g",
    "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
    "spark.sql.adaptive.enabled": "false",
    "spark.sql.autoBroadcastJoinThreshold": "-1",
    "spark.sql.codegen.factoryMode": "NO_CODEGEN",
    "spark.sql.codegen.wholeStage": "false",
    "spark.sql.shuffle.partitions": "2",
}


def require_spark():
    """Call it before importing the engine."""
    if missing := [name for name in ("pyspark", "pyarrow", "pandas") if not find_spec(name)]:
        _give_up(f"{', '.join(missing)}: not installed")
    from matcher_server.batch.spark.files import has_java

    if not has_java():
        _give_up("Java is not installed")


def _give_up(reason):
    if os.environ.get("MATCHER_REQUIRE_EXTRAS") == "1":
        pytest.fail(reason)
    pytest.skip(reason, allow_module_level=True)
