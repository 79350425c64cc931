"""The brief: the summary that an agent is given at the start of a conversation."""
