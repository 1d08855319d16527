"""Runs in Spark's own environment. For each line [script, table] of JSON, prints the table's rows or the error."""

import json
import re
import sys

from pyspark.sql import SparkSession
from pyspark.sql.functions import struct, to_json

settings = {
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.driver.host": "127.0.0.1",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    # Far from UTC, so that a time which depends on the session's zone shows it.
    "spark.sql.session.timeZone": "America/New_York",
}
spark = SparkSession.builder.master("local[1]").config(map=settings).getOrCreate()
spark.sparkContext.setLogLevel("OFF")
options = {
    "ignoreNullFields": "false",
    "timeZone": "UTC",
    "timestampFormat": "yyyy-MM-dd HH:mm:ss.SSSSSSxxx",
    "timestampNTZFormat": "yyyy-MM-dd HH:mm:ss.SSSSSS",
}

for line in sys.stdin:
    script, table = json.loads(line)
    try:
        for statement in re.split(r";\n", script)[:-1]:
            spark.sql(statement).collect()
        frame = spark.table(table)
        rows = [row[0] for row in frame.select(to_json(struct("*"), options)).collect()]
        answer = {"rows": rows, "types": dict(frame.dtypes)}
    except Exception as error:
        answer = {"error": str(error)[:600]}
    print(json.dumps(answer), flush=True)
