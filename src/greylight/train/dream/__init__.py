"""Recording data sets, and training the dream look and its dynamics on them."""
