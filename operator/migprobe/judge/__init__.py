"""Evidence in, verdict out. Pure: no I/O and no clock."""

from migprobe.judge.judgement import Judgement, judge

__all__ = ["Judgement", "judge"]
