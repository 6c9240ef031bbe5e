"""Text from a run or an agent, made fit to be committed or published."""
