"""Jobs in, results out in their order: in this process, in several, or on a Ray cluster."""
