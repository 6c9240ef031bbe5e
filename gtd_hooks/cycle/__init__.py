"""Where a branch stands, what its cycle holds, and the facts for the judge. It moves no ref."""
