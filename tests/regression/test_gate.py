import pytest

from tests.regression.simulated_checks import World, outcomes


@pytest.mark.parametrize("world", [World(serious=0.3), World(repetitions=2, references=0, other_runs=0)])
def test_an_unchanged_arm_whose_runs_vary_seldom_fails(world):
    assert outcomes(world, 100)["regressed"] <= 5


def test_an_arm_that_has_lost_half_of_its_true_findings_fails():
    assert outcomes(World(cases=60, repetitions=2, kept=0.5), 20) == {"regressed": 20}
