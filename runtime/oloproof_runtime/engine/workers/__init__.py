"""Workers are the processes in which calls are made, here or on a cluster."""
