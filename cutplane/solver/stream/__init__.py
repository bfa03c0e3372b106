"""The group QP for rows that are read a chunk at a time.

A mean of constraints is implied by them. So the rows of a group are put into *cells*, and each cell is replaced by its
mean with its total cost. The QP on those means is a relaxation, and its dual bounds the whole QP from below. The *pass*
that sums the cells also sums the slacks, which bounds it from above.
"""
