"""Run each `bench_<area>.py` in a process of its own, and print one Markdown table. Name areas to run only those."""

import importlib
import os
import subprocess
import sys
from pathlib import Path


def print_figures(area: str) -> bool:
    held = True
    for what, value, unit, limit in importlib.import_module(f"benchmarks.bench_{area}").figures():
        over = limit is not None and value > limit
        shown = f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
        print(f"| {what} | {shown} {unit}{' (over)' * over} | {'' if limit is None else f'{limit:g}'} |", flush=True)
        held &= not over
    return held


def main(areas: list[str]) -> int:
    if areas[:1] == ["--here"]:
        return int(not print_figures(areas[1]))
    areas = areas or sorted(path.stem.removeprefix("bench_") for path in Path(__file__).parent.glob("bench_*.py"))
    print("| What | Measured | Limit |\n|---|---|---|", flush=True)
    failed = False
    for area in areas:
        done = subprocess.run([sys.executable, "-m", "benchmarks", "--here", area], stdout=subprocess.PIPE, text=True)
        # Blender prints to the same stream.
        print(*(line for line in done.stdout.splitlines() if line.startswith("|")), sep="\n", flush=True)
        failed |= done.returncode != 0
    return int(failed)


os._exit(main(sys.argv[1:]))  # the bpy module can hang while Python shuts down
