"""Writers for other engines."""
