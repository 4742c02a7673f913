"""Training the network that `greylight enhance` runs."""
