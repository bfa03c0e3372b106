"""Everything that touches HiGHS or quadprog, with the guards that each needs."""
