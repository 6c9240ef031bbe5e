"""What we keep so that no work is lost: the tips that HEAD has left, and copies of uncommitted files."""
