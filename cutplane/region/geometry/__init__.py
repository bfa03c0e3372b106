"""Questions about the shape of ``A @ x <= b``, each answered by a verified LP."""
