#!/usr/bin/env python3
"""Measures how often `pmusim diagnose` names the fault in recordings that the simulator made.

    study.py PMUSIM [--seed N] [--rounds N] [--verbose]

Each round makes one recording of every fault below and twelve of healthy boards, with boards, kernels,
programs and rates drawn from the seed. The simulator supplies the labels: a fault did harm if the run's own
findings, which come from the ground truth, name it. The status is 1 if under 90% of those faults come first,
or if 2% or more of the healthy recordings get a certain or likely fault.
"""

import argparse
import json
import random
import struct
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Callable

HEALTHY_IN_A_ROUND = 12
TIME_LIMIT_STATUS = 124
MODERN = ["3.4", "4.19", "6.1"]
ARM32 = ["pandaboard", "pandaboard-es", "vexpress-a9", "beagleboard"]
ARM = ARM32 + ["virt-a53"]
BUSY = ["noploop 1", "noploop 2", "dummy-loop 400000000", "stack-loop 100000000"]
FREQUENCIES = ["-F 100", "-F 250", "-F 997", "-F 1000", "-F 2000", "-F 4000", ""]
PERIODS = ["-c 250007", "-c 1000003", "-c 4000037"]
OWN_LINES = "--set board.pmu.route=direct --set board.pmu.interrupts=[148,149,150,151]"
DECLARED = "--set board.pmu.declared_interrupts"
MANY_EVENTS = "instructions,branches,branch-misses,cache-references,r04,r0c,r12,r10,r0d,r06"

Draw = Callable[[list[str]], str]


@dataclass
class Fault:
    name: str
    # The run did harm if it has a finding with the first id. The diagnosis may give any of them.
    ids: list[str]
    arguments: Callable[[Draw], str]


def machine(draw: Draw, boards: list[str], kernels: list[str] = MODERN) -> str:
    board = draw(boards)
    return f"--board {board} --kernel {draw(['4.19', '6.1'] if board == 'virt-a53' else kernels)}"


FAULTS = [
    Fault(
        "stale clock",
        ["stale-clock"],
        lambda d: f"{machine(d, ARM32[:2], ['3.3-rc1', '2.6.37'])} {d(FREQUENCIES)} "
        f"noploop {d(['2', '5', '10'])}",
    ),
    Fault(
        "coarse clock",
        ["coarse-clock"],
        lambda d: f"--board malta-34k --kernel {d(['2.6.37', '3.4'])} {d(FREQUENCIES[2:])} noploop 1",
    ),
    Fault(
        "miscounted wrap",
        ["wrap-miscount"],
        lambda d: f"{machine(d, ARM32[:2], ['3.3-rc1'])} --set kernel.defects.stale_clock=false "
        f"{d(FREQUENCIES[2:])} noploop 4",
    ),
    Fault(
        "dropped ticks",
        ["dropped-ticks", "irregular-ticks"],
        lambda d: f"{machine(d, ARM32)} --set kernel.tick.drop_probability={d(['0.4', '0.5', '0.6'])} "
        f"-F {d(['50', '100'])} noploop 4",
    ),
    Fault(
        "wrong line",
        ["no-interrupts"],
        lambda d: f"{machine(d, ['virt-a53'])} {OWN_LINES} {DECLARED}=[184,185,186,187] "
        f"{d(['', '-a'])} {d(FREQUENCIES + PERIODS)} {d(BUSY + ['spinners 1'])}",
    ),
    Fault(
        "swapped lines",
        ["no-interrupts"],
        lambda d: f"{machine(d, ['virt-a53'])} {OWN_LINES} {DECLARED}=[149,148,151,150] "
        f"{d(FREQUENCIES + PERIODS)} {d(BUSY)}",
    ),
    Fault(
        "shared line",
        ["shared-interrupt"],
        lambda d: f"{machine(d, ['imx6q'])} {d(['', '-a'])} {d(FREQUENCIES[:4] + PERIODS[1:])} "
        "--max-time 1.5 spinners 1",
    ),
    Fault(
        "CTI lost in idle",
        ["cti-state-lost", "no-interrupts"],
        lambda d: f"{machine(d, ARM32[:2])} --set kernel.defects.cti_lost_in_idle=true "
        f"{d(['', '--set kernel.driver.cti_setup=first-use'])} {d(FREQUENCIES[1:] + PERIODS[:2])} sleeper",
    ),
    Fault(
        "no PMU",
        ["no-pmu"],
        lambda d: f"{machine(d, ARM)} --set board.pmu.declared=false {d(FREQUENCIES)} "
        f"{d(BUSY + ['sleeper'])}",
    ),
    Fault(
        "gated counters",
        ["counters-gated"],
        lambda d: f"{machine(d, ARM32)} --set board.pmu.debug_authentication=false -e cycles,instructions "
        f"{d(FREQUENCIES + PERIODS)} {d(BUSY)}",
    ),
    Fault(
        "throttling",
        ["throttled"],
        lambda d: f"{machine(d, ARM)} --set kernel.max_sample_rate={d(['500', '1000', '2000'])} "
        f"-c {d(['50021', '100003', '150001'])} {d(BUSY)}",
    ),
    Fault(
        "lowered rate",
        ["rate-lowered"],
        lambda d: f"{machine(d, ARM, MODERN[1:])} --set kernel.max_sample_rate={d(['500', '750', '2000'])} "
        f"{d(['', '-F 3000', '-F 10000'])} {d(BUSY)}",
    ),
    Fault(
        "full ring",
        ["ring-overflow"],
        lambda d: f"{machine(d, ARM)} -m {d(['1', '2'])} "
        f"--set kernel.tool.reader_delay_us={d(['100000', '200000'])} "
        f"{d(['-F 4000', '-c 100003'])} {d(BUSY)}",
    ),
    Fault(
        "multiplexing",
        ["multiplexed"],
        lambda d: f"{machine(d, ARM)} -e {MANY_EVENTS} {d(['-F 1000', '-F 2000', '-c 250007'])} "
        f"{d(['dummy-loop 200000000', 'stack-loop 50000000'])}",
    ),
    Fault(
        "pile-up at unlocks",
        ["masked-interrupts"],
        lambda d: f"{machine(d, ARM)} --set kernel.irq.masked_percent={d(['40', '60', '80'])} "
        f"{d(['-c 50021', '-c 100003', '-F 4000'])} system-calls 60000",
    ),
    Fault(
        "broken stacks",
        ["broken-stacks"],
        lambda d: f"{machine(d, ARM + ['octeon'], MODERN[1:])} --call-graph fp -c 20011 "
        f"{d(['calls 8 20000', 'calls 16 10000'])}",
    ),
]


def healthy(draw: Draw) -> str:
    board = draw(ARM + ["virt-a53", "octeon", "malta-34k"])
    kernels = MODERN[1:] if board in ("octeon", "malta-34k") else MODERN
    program = draw(
        [
            "noploop 1",
            "stack-loop 20000000",
            "sleeper",
            "sleeper 30",
            "spinners 1",
            "spinners 1 2",
            "short-job",
        ]
        + ["system-calls 30000", "phases 1", "calls 8 20000", "pointer-chase 256 100000"]
    )
    events = draw(
        ["", "", "", "-e instructions", "-e cycles,instructions", "-e cpu-clock", "-e branch-misses", "-g"]
    )
    scope = draw(["", "", "-a"])
    return f"{machine(draw, [board], kernels)} {scope} {events} {draw(FREQUENCIES + PERIODS)} {program}"


def strip(path: Path) -> None:
    """Blanks the sections in which a recording could say that the simulator made it."""
    hostname, version, cpu_description = 3, 5, 8
    data = bytearray(path.read_bytes())
    offset, size = struct.unpack_from("<QQ", data, 40)
    features = int.from_bytes(data[72:104], "little")
    for index, number in enumerate(number for number in range(256) if features >> number & 1):
        if number in (hostname, version, cpu_description):
            start, length = struct.unpack_from("<QQ", data, offset + size + 16 * index)
            data[start + 4 : start + length] = bytes(length - 4)
    path.write_bytes(data)


class Study:
    def __init__(self, pmusim: str, folder: Path, verbose: bool) -> None:
        self.pmusim = pmusim
        self.folder = folder
        self.verbose = verbose
        self.tallies: dict[str, Counter[str]] = defaultdict(Counter)

    def run(self, *arguments: str) -> Any:
        done = subprocess.run(
            [self.pmusim, arguments[0], "--json", "report.json", *arguments[1:]],
            cwd=self.folder,
            env={"HOME": str(self.folder)},
            capture_output=True,
            text=True,
        )
        # A storm on a shared line can keep a program from ever ending, so those runs have a time limit.
        if done.returncode not in (0, TIME_LIMIT_STATUS):
            sys.exit(f"pmusim {' '.join(arguments)} failed:\n{done.stderr}")
        return json.loads((self.folder / "report.json").read_text())

    def diagnose(self, arguments: str) -> tuple[list[str], list[Any]]:
        """Returns the ids of the run's own findings, and the diagnosis's findings."""
        truth = self.run("record", "-o", "perf.data", *arguments.split())
        strip(self.folder / "perf.data")
        diagnosis = self.run("diagnose", "perf.data")
        events = diagnosis["recordings"][0]["events"]
        if "-a" not in arguments.split() and any(event["by_cpu"] for event in events):
            sys.exit(f"pmusim record {arguments} has a CPU field, which perf would not have asked for")
        return [finding["id"] for finding in truth["findings"]], diagnosis["findings"]

    def note(self, name: str, outcome: str, arguments: str, findings: list[Any]) -> None:
        self.tallies[name].update(["made", outcome])
        if outcome in ("missed", "alarm") or self.verbose:
            found = ", ".join(f"{finding['id']} ({finding['confidence']})" for finding in findings)
            print(f"{outcome}: record {' '.join(arguments.split())}: {found or 'nothing'}", file=sys.stderr)

    def try_fault(self, fault: Fault, arguments: str) -> None:
        labels, findings = self.diagnose(arguments)
        if fault.ids[0] not in labels:
            outcome = "harmless"
        elif not findings or findings[0]["id"] not in fault.ids:
            outcome = "missed"
        else:
            outcome = "doubtful" if findings[0]["confidence"] == "possible" else "sure"
        self.note(fault.name, outcome, arguments, findings)

    def try_healthy(self, arguments: str) -> None:
        findings = self.diagnose(arguments)[1]
        is_alarm = any(finding["fault"] and finding["confidence"] != "possible" for finding in findings)
        self.note("healthy", "alarm" if is_alarm else "quiet", arguments, findings)

    def report(self) -> bool:
        well = self.tallies.pop("healthy")
        total = self.tallies["All"] = sum(self.tallies.values(), Counter[str]())
        print("| Fault | Recordings | Did harm | Named first | As certain or likely |\n|---|--:|--:|--:|--:|")
        for name, tally in self.tallies.items():
            harmed, first = tally["made"] - tally["harmless"], tally["sure"] + tally["doubtful"]
            print(f"| {name} | {tally['made']} | {harmed} | {first} | {tally['sure']} |")
        print(f"\nHealthy recordings: {well['made']}, with a certain or likely fault: {well['alarm']}")
        harmed = total["made"] - total["harmless"]
        return harmed > 0 and total["missed"] <= 0.1 * harmed and well["alarm"] < 0.02 * well["made"]


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("pmusim", type=Path)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--rounds", type=int, default=12)
    parser.add_argument("--verbose", action="store_true", help="print every case, not only the wrong ones")
    options = parser.parse_args()
    chance = random.Random(options.seed)
    with tempfile.TemporaryDirectory() as folder:
        study = Study(str(options.pmusim.resolve()), Path(folder), options.verbose)
        for _ in range(options.rounds):
            for fault in FAULTS:
                study.try_fault(
                    fault, f"--seed {chance.randrange(1, 10**6)} {fault.arguments(chance.choice)}"
                )
            for _ in range(HEALTHY_IN_A_ROUND):
                study.try_healthy(f"--seed {chance.randrange(1, 10**6)} {healthy(chance.choice)}")
        return 0 if study.report() else 1


if __name__ == "__main__":
    sys.exit(main())
