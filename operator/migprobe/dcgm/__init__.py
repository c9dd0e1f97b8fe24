"""What DCGM's fields, labels and cards mean. Pure: no I/O and no clock."""
