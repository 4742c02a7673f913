"""From a picture of a floor plan to a `Layout`: picture, ink, regions, straightening, doorways."""
