"""Define a policy's frozen, typed parts, and decide with them without pyarrow or pandas."""
