"""Signed approvals, the receipts that squashes carry, and checking those."""
