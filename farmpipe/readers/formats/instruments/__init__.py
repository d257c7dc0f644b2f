"""What instruments and quantifiers write."""
