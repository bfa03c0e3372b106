"""The whitened, softened descent that proposes what the QP then holds fixed."""
