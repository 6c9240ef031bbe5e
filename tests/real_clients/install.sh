#!/usr/bin/env bash
# Usage: install.sh DIRECTORY. Fresh, pinned copies of the clients, about 1.5 GB. It needs micromamba.
set -euo pipefail
rm -rf "$1"
mkdir -p "$1"
micromamba create --yes --quiet --prefix "$1/node" --channel conda-forge 'nodejs>=22' ripgrep python=3.11
PATH="$1/node/bin:$PATH" npm install --silent --ignore-scripts --prefix "$1/npm" \
    @openai/codex@0.177.3 @google/gemini-cli@0.72.0 opencode-ai@1.19.5
"$1/node/bin/python" -m venv "$1/aider"
"$1/aider/bin/pip" install --quiet aider-chat==0.86.2
