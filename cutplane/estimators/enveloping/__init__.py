"""The steps of ``PolytopeEnvelope``: its rows, the walls around half of them, and the size that the others ask for."""
