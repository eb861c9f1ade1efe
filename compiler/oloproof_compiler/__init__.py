"""The compiler turns specs into plans. Nothing here runs user code, opens a socket or writes a file."""
