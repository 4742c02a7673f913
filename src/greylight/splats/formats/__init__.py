"""One module for each splat format. A reader gives a `Raw`, in the file's own axes."""
