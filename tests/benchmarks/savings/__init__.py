"""How much rating the queue, the proposals and interim looks save, and whether decisions and plans stay sound.

    python -m tests.benchmarks.savings [--data FOLDER] [martian] [generated] [errors] [plans]

Every rater and every verdict here is simulated. docs/saving-time.md gives the method.
"""
