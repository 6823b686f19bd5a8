"""What an arm is given of a case."""
