import argparse

from tests.benchmarks.dedup import add_data_option
from tests.benchmarks.savings import generated, martian, plans

parser = argparse.ArgumentParser()
parser.add_argument("parts", nargs="*", help="martian, generated or plans; all of them unless told")
add_data_option(parser)
arguments = parser.parse_args()
PARTS = {
    "martian": lambda: martian.main(arguments.data),
    "generated": generated.main,
    "plans": plans.main,
}

for name in arguments.parts or PARTS:
    print(f"\n{name}", flush=True)
    PARTS[name]()
