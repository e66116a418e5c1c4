"""Reading a CSV of records, for `learn`, `predict` and `tables` alike. Private."""
