"""HTML and pictures, for anything that is shown in a notebook."""
