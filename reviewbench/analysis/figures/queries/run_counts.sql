SELECT supported, unsupported, unresolved, pending, references_caught FROM run_counts ORDER BY run;
