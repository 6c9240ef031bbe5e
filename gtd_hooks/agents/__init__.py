"""An agent's turn, and its two drivers: `gtd-loop`, and the hooks of the agent's own session."""
