"""Code shared by the sources that read one person's film ratings."""
