# Touches up lowdown's roff for a terminal.

# A key must not be broken by a hyphen, or a search misses it.
/^\.TH /a .nr HY 0\n.nh\n.ad l

# A terminal has no typewriter font, so code is bold, and examples are indented.
s/\\fC/\\fB/g
s/^\.EX$/.RS 4\n&/
s/^\.EE$/&\n.RE/
