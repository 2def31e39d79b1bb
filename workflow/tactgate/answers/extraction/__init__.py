"""Find the final answer, and any stated confidence, in a whole completion."""
