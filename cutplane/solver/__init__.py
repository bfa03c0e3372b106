"""The working-set solver. It never prints or warns."""
