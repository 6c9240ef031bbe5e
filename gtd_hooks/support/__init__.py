"""What every other package needs: errors, the terminal, text, files and child processes."""
