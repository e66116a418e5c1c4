"""The learners: a planted centre, two real tables, diffprivlib, and a million rows."""
