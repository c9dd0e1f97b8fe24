"""The checks, a file for each question. `judgement.py` has their order."""
