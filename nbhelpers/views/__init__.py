"""What the lessons look at: `show` makes tables and coloured tokens, and `plots` makes figures."""
