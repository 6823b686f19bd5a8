"""Records, vocabulary, rules and the study.toml schema. No I/O."""
