"""Tables, git changes and tools' output in; records out."""
