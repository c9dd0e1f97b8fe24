"""What to run where and when, and what the runs add up to. No I/O and no clock."""
