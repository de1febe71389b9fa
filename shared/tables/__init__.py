"""From a file as people save it to listings whose columns have roles."""
