"""The notes that agents write for themselves: where they are, and the claims that they give."""
