"""The one reader of delimited tables, as people and instruments save them."""

from xiyolo_estimator.tables.named import read_columns

__all__ = ["read_columns"]
