"""The task reduce."""
