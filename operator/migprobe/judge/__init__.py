"""Evidence in, verdict out. Pure: no I/O and no clock.

Other layers use these names, `cadence` and `clocks`, and nothing else.
"""

from migprobe.judge.judgement import Judgement, held_its_load, judge
from migprobe.judge.query_plan import QueryPlan

__all__ = ["Judgement", "QueryPlan", "held_its_load", "judge"]
