import os
import sys
from pathlib import Path

import pytest

PROJECT = Path(__file__).parents[2]

LOOPBACK = {"SPARK_LOCAL_IP": "127.0.0.1", "SPARK_LOCAL_HOSTNAME": "127.0.0.1", "PYSPARK_PYTHON": sys.executable}


def spark_settings(folder):
    return {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.sql.shuffle.partitions": "2",
        "spark.sql.session.timeZone": "Asia/Tokyo",
        "spark.sql.warehouse.dir": str(folder / "warehouse"),
        "spark.hadoop.javax.jdo.option.ConnectionURL": f"jdbc:derby:;databaseName={folder}/metastore;create=true",
        "spark.driver.extraJavaOptions": f"-Dderby.system.home={folder}",
        "spark.executorEnv.PYTHONPATH": os.environ.get("PYTHONPATH", ""),
    }


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    """Two executors, each a process of its own, and an embedded Hive metastore."""
    import pyspark

    os.environ.update(
        LOOPBACK, SPARK_HOME=pyspark.__path__[0], SPARK_SCALA_VERSION="2.13" if pyspark.__version__ >= "4" else "2.12"
    )
    folder = tmp_path_factory.mktemp("spark")
    os.environ["SPARK_WORKER_DIR"] = str(folder / "work")
    builder = pyspark.sql.SparkSession.builder.master("local-cluster[2,1,1024]").config(map=spark_settings(folder))
    session = builder.enableHiveSupport().getOrCreate()
    session.sparkContext.setLogLevel("OFF")
    yield session
    session.stop()


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def values(result):
    return [constraint["value"] for check in result.to_dict()["checks"] for constraint in check["constraints"]]
