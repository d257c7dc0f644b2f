"""From a user's file to its text or its sheets, within the limits on size."""
