"""pyspark.ml's logistic regression, from a LIBSVM file to a saved model. Prints its objectives."""

import json
import sys

from pyspark.ml.classification import LogisticRegression
from pyspark.sql import SparkSession


def main(file: str, features: str, penalty: str, iterations: str, model_path: str) -> None:
    spark = SparkSession.builder.getOrCreate()
    rows = spark.read.format("libsvm").option("numFeatures", features).load(file)
    rows = rows.withColumn("label", (rows.label + 1) / 2).coalesce(2)  # a partition for each core is its fastest
    model = LogisticRegression(regParam=float(penalty), standardization=False, maxIter=int(iterations), tol=0).fit(rows)
    model.save(model_path)
    print(json.dumps(model.summary.objectiveHistory))


if __name__ == "__main__":
    main(*sys.argv[1:])
