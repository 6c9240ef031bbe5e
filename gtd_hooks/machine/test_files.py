"""What counts as a test file, for `tdd` and for the review alike: by its name, or by the runner's word."""

TEST_GLOBS = """
**/test/** **/tests/** **/spec/** **/specs/** **/*Tests/** **/src/*Test/** **/testdata/**
**/__tests__/** **/__snapshots__/** **/__mocks__/** **/conftest.py **/*.feature
**/test_*.* **/*_test.* **/*.test.* **/*-test.* **/*.test-d.* **/*_spec.* **/*.spec.* **/*-spec.js **/tests.*
test.* **/test.js **/test.mjs **/test.ts **/test-*.js **/test-*.cjs **/test-*.mjs **/test-*.ts **/test-*.sh
**/*Test.java **/*Tests.java **/*Test.kt **/*Tests.kt **/*Test.cs **/*Tests.cs **/*Test.php **/*Tests.swift
""".split()  # noqa: SIM905

# `tdd` went by these up to version 0.2. A turn that they allowed stays legal.
EARLIER_TEST_GLOBS = """
**/test/** **/tests/** **/spec/** **/__tests__/** **/__snapshots__/** **/testdata/**
**/test_*.py **/tests.py **/conftest.py **/test.* **/*_test.* **/*.test.* **/*_spec.* **/*.spec.*
""".split()  # noqa: SIM905
