"""Light worked out once for points on surfaces, with each lamp's share kept apart."""
