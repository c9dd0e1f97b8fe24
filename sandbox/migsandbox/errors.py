class SandboxError(Exception):
    """The sandbox could not be set up, or broke. The message says why."""
