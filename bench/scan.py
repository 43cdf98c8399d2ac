"""Times `felloe scan` with all its rules on two cores, and prints the scan table of
docs/performance.md. Exits with 1 if the target is missed."""

import sys
import tempfile
import zipfile
from pathlib import Path

import workloads
from measure import make_parser, median, print_head, print_row, run, use_two_cores

LEAST_SPEED = 300e6


def unpacked_size(wheel: Path) -> int:
    with zipfile.ZipFile(wheel) as archive:
        return sum(entry.file_size for entry in archive.infolist())


def main() -> int:
    parser = make_parser(__doc__)
    parser.add_argument("--wheels", type=Path, help="also scan all the wheels of this folder")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        use_two_cores(options.inputs, Path(folder, "cache"))
        sets = {}
        for name in ("many", "graft", "fat"):
            run([options.felloe, "repair", "-w", folder, workloads.make(options.inputs, name)])
            sets[f"{name}, repaired"] = list(Path(folder).glob(f"{name}-*.whl"))
        if options.wheels:
            wheels = sorted(options.wheels.glob("*.whl"))
            sets[f"{len(wheels)} wheels from PyPI"] = wheels

        print_head("Wheels", "Unpacked", "Time", "CPU time", "Speed (target: 300 MB/s)")
        speeds = []
        for title, wheels in sets.items():
            size = sum(map(unpacked_size, wheels))
            cost = median([options.felloe, "scan", "--fail-on=never", *wheels], options.runs)
            speeds.append(size / cost.wall)
            times = f"{cost.wall:.2f} s", f"{cost.cpu:.2f} s"
            print_row(title, f"{size / 1e6:,.0f} MB", *times, f"{speeds[-1] / 1e6:.0f} MB/s")
    return 0 if min(speeds) >= LEAST_SPEED else 1


if __name__ == "__main__":
    sys.exit(main())
