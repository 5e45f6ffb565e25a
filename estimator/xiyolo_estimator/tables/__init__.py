"""The one reader of delimited tables, as people and instruments save them."""
