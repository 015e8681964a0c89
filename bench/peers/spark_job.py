"""Copies rows with Spark. Its argument is JSON: the format and options of a `read` and of a `write`."""

import json
import sys

from pyspark.sql import SparkSession

job = json.loads(sys.argv[1])
spark = SparkSession.builder.getOrCreate()
spark.read.load(**job["read"]).write.save(mode="append", **job["write"])
spark.stop()
