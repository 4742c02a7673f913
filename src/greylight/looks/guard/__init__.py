"""The budget guard: what to give up when frames take too long, and how to do without it."""
