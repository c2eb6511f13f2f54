"""From a table to a saved model, as a user of pandas and scikit-learn would do it."""

import pickle
import sys

import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler


def main(kind: str, file: str, model_file: str) -> None:
    if kind == "adult":
        table = pd.read_csv(file, header=None, skipinitialspace=True)
        labels = table.pop(14)
        columns = make_column_transformer(
            (StandardScaler(), make_column_selector(dtype_include="number")),
            (OneHotEncoder(handle_unknown="ignore"), make_column_selector(dtype_exclude="number")))
        model = make_pipeline(columns, LogisticRegression(max_iter=1000)).fit(table, labels)
    else:
        table = pd.read_csv(file, sep="\t")
        terms = TfidfVectorizer(ngram_range=(1, 2), min_df=2, sublinear_tf=True)
        model = make_pipeline(terms, LogisticRegression(solver="liblinear", dual=True)).fit(table.review, table.sentiment)
    with open(model_file, "wb") as out:
        pickle.dump(model, out)


if __name__ == "__main__":
    main(*sys.argv[1:])
