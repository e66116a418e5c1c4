"""Faulty mechanisms, model-written without sight of the auditor's search or of its results.

Every claim is false on real numbers. Given the best pair and event, about a third each can be
refuted at 99.99% confidence in some 300, 3,000 and 15,000 draws a side. The pairs and events are
left out on purpose, and the set is held out only for as long as the search is not tuned on it.
"""

from benchmarks.audit.subject import Subject
from benchmarks.heuristics.unseen.aggregates import AGGREGATES
from benchmarks.heuristics.unseen.tables import TABLES
from benchmarks.heuristics.unseen.workloads import WORKLOADS

UNSEEN: list[Subject] = [*AGGREGATES, *TABLES, *WORKLOADS]
