"""Everything that learns from dev items. Fitted numbers are rounded before anything uses them."""
