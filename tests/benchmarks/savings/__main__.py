import sys

from tests.benchmarks.savings import errors, generated, martian, plans

PARTS = {"martian": martian, "generated": generated, "errors": errors, "plans": plans}

for name in sys.argv[1:] or PARTS:
    print(f"\n{name}", flush=True)
    PARTS[name].main()
