"""`greylight verify`: the five laws and the picture's quality, as checks and a report."""
