"""From a level file's tables to nodes and entities. `levelfile` puts them together."""
