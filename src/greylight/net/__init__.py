"""One world for many players: the host, the wire and the predicting guest."""
