"""The keys of tastebud.toml, and how the file is read and edited."""
