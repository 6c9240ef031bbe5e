"""Running a project's tests in a private copy, and comparing two versions by them.

It is given a repository, two commits and commands, and returns values. It knows nothing of workflows.
"""
