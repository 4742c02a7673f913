"""Reading the frames of other engines: their files, their names for passes, their cameras."""
