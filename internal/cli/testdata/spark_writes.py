"""Has Spark write one table, given as a CSV file, in each of its forms. They go into that file's folder."""

import os
import sys

from pyspark.sql import SparkSession

plain = sys.argv[1]
folder = os.path.dirname(plain)
spark = SparkSession.builder.getOrCreate()
columns = "id int, price double, sold date, note string, label string, region string"
table = spark.read.csv(plain, schema=columns, header=True, multiLine=True, escape='"').cache()
table.write.partitionBy("region").parquet(os.path.join(folder, "parquet"))
table.write.partitionBy("region").csv(os.path.join(folder, "parted"), header=True)
table.write.csv(os.path.join(folder, "csv"), header=True)
table.write.json(os.path.join(folder, "json"), compression="gzip")
spark.stop()
