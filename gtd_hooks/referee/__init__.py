"""Reading where the workflow stands, gathering facts for the judge, and putting verdicts into words."""
