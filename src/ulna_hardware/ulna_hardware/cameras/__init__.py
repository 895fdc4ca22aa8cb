"""USB cameras, through PyAV."""
