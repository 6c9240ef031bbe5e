"""Running a project's tests in a private copy, and comparing two versions by them.

`comparison.py` is the way in. It is given two trees and a suite, and knows nothing of workflows.
"""
