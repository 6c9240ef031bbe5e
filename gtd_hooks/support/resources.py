"""Where our own files are: inside the package in a wheel, beside it in a checkout."""

import os

PACKAGE_DIR = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
LAUNCHER = os.path.join(PACKAGE_DIR, "launch.py")


def bundled(*parts: str) -> str:
    packaged = os.path.join(PACKAGE_DIR, "bundled")
    return os.path.join(packaged if os.path.isdir(packaged) else os.path.dirname(PACKAGE_DIR), *parts)


def workflow_names() -> list[str]:
    names = os.listdir(bundled("workflows"))
    return sorted(name.removesuffix(".yaml") for name in names if name.endswith(".yaml"))
