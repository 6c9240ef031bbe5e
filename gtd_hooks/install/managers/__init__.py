"""The tools that write git's hook files, each behind the interface in `manager`."""
