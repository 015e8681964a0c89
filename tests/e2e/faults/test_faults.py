"""Whatever goes wrong at any step of a writing command, its target is the old or the new data, and a rerun is exact.

LADLE_FAULTS is how many faults to inject in all, and LADLE_FAULT_SEED chooses them.
"""

import math
import os
from itertools import count
from random import Random

import pytest

from harness.hadoop import Hadoop
from harness.ladle import BINARY
from harness.writing_jobs import JOBS, Site, WritingJob

STORES = ("local", "hdfs")
FAULTS_PER_TEST = math.ceil(int(os.environ.get("LADLE_FAULTS", "60")) / len(JOBS) / len(STORES))
SEED = os.environ.get("LADLE_FAULT_SEED", "0")
# For a step that changes a file, and for one that sends a message. See tests/faults/injector.cc.
KINDS = {
    "f": ["kill", "kill", "kill", "interrupt", "full", "error"],
    "m": ["kill", "kill", "kill", "interrupt", "cut", "cut", "deaf", "deaf", "stall"],
}
BRIEF_PATIENCE = ["-D", "ladle.timeout.seconds=3", "-D", "ladle.retry.seconds=10"]


class Rounds:
    def __init__(self, ladle, job: WritingJob) -> None:
        self.ladle = ladle
        self.job = job
        self.numbers = count()
        self.held = []
        self.steps = ladle.home / "steps"

    def play(self, fault: str | None) -> None:
        (tool, *flags), new = self.job.prepare(next(self.numbers), self.held)
        old = [] if self.job.starts_afresh else self.held
        injected = {"LD_PRELOAD": str(BINARY.with_name("ladle-faults.so")), "LADLE_FAULT": fault}
        injected["LADLE_STEPS"] = None if fault else str(self.steps)
        result = self.ladle.attempt(tool, BRIEF_PATIENCE if fault else [], flags, env=injected)
        context = f"after the fault {fault}:\n{result.stderr}"
        assert result.status in ((0, 1, -9) if fault else (0,)), context
        print(f"{fault}: exit status {result.status}")
        seen = self.job.target()
        assert seen in ([new] if result.status == 0 else [old, new]), context
        if fault and (seen != new or self.job.is_repeatable):
            self.ladle.run(tool, flags)
            assert self.job.target() == new, context
        assert self.job.site.litter() == [], context
        self.held = new


@pytest.mark.parametrize("store", STORES)
@pytest.mark.parametrize("job", JOBS)
def test_the_target_stays_whole(ladle, postgres, job, store):
    rounds = Rounds(ladle, job(Site(ladle, postgres, Hadoop("hadoop4") if store == "hdfs" else None)))
    for _ in range(2):
        rounds.play(None)
    random = Random(f"{SEED}/{job.__name__}/{store}")
    for _ in range(FAULTS_PER_TEST):
        steps = rounds.steps.read_text()
        # Publishing comes last, so later steps are likelier.
        step = max(random.randrange(len(steps)), random.randrange(len(steps)))
        rounds.play(f"{random.choice(KINDS[steps[step]])} {step}")
