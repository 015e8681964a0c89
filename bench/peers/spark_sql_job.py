"""Runs its arguments as statements in Spark SQL."""

import sys

from pyspark.sql import SparkSession

spark = SparkSession.builder.getOrCreate()
for statement in sys.argv[1:]:
    spark.sql(statement).collect()
spark.stop()
