"""Every layer shares this package's errors, limits, paths, artifact names and safe output."""
