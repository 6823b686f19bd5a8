"""Each kind of arm, behind one interface."""
