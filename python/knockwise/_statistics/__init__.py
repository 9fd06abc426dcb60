"""Statistics: from each draw of knockoffs to a row of W."""
