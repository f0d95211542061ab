#!/usr/bin/env python3
"""check-layers.py BUILD_TREE

Checks from the includes that src/ keeps to its layers, and from the includes and the built objects
that no files form a circle.
"""

import graphlib
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

# Lowest first. A file may include those of its own folder and of lower layers.
LAYERS: list[list[str]] = [
    ["common/base"],
    ["common"],
    ["device_library"],
    ["toolchain"],
    ["cuda", "hip", "host"],
    ["common/runtime"],
    ["common/stream"],
    ["common/memory"],
    ["common/module"],
    ["common/copy"],
    ["common/graph", "common/share"],
    ["common/check", "common/trace"],
    ["common/watch"],
    ["instrument"],
    ["."],
    ["runtime_layer"],
]
RANKS: dict[str, int] = {folder: rank for rank, layer in enumerate(LAYERS) for folder in layer}
INCLUDE = re.compile(r'^\s*#\s*include\s+"(?:src/)?([^"]+)"', re.MULTILINE)


def folder_of(file: Path) -> str:
    """The entry of LAYERS that holds a file, or else its own folder."""
    parts = file.parent.parts
    return "/".join(parts[: 2 if parts[:1] == ("common",) else 1]) or "."


def break_of_layers(file: Path, header: Path) -> bool:
    own, other = folder_of(file), folder_of(header)
    return other != own and RANKS.get(other, len(LAYERS)) >= RANKS.get(own, -1)


def circles(uses: dict[Path, set[Path]]) -> Iterator[str]:
    while True:
        try:
            graphlib.TopologicalSorter(uses).prepare()
            return
        except graphlib.CycleError as error:
            circle: list[Path] = error.args[1][::-1]
            yield "a circle: " + " -> ".join(map(str, circle))
            uses[circle[0]].remove(circle[1])


def calls(source: Path, build: Path) -> dict[Path, set[Path]]:
    """For each source file, those whose functions it names."""
    definers: dict[str, Path] = {}
    needs: dict[Path, set[str]] = {}
    for path in sorted(source.rglob("*.c")):
        file = path.relative_to(source)
        for built in (build / "src" / file.parent / ".libs").glob(f"*-{file.stem}.o"):
            table = subprocess.check_output(["nm", "--portability", built], text=True)
            symbols = [line.split()[:2] for line in table.splitlines()]
            definers.update({name: file for name, kind in symbols if kind == "T"})
            needs[file] = {name for name, kind in symbols if kind == "U"}
    if not needs:
        sys.exit(f"error: {build} holds no objects of the library")
    return {file: {definers[n] for n in names if n in definers} for file, names in needs.items()}


def check(source: Path, build: Path) -> Iterator[str]:
    # A name that is not in the tree is of a generated file.
    includes = {
        path.relative_to(source): {
            Path(name) for name in INCLUDE.findall(path.read_text()) if (source / name).exists()
        }
        for path in sorted(source.rglob("*.[ch]"))
    }
    for file, headers in includes.items():
        if folder_of(file) not in RANKS:
            yield f"{file} is in no layer"
        for header in sorted(headers):
            if break_of_layers(file, header):
                yield f"{file} includes {header}, which is not of a lower layer"
    yield from circles(calls(source, build))
    yield from circles(includes)


def main() -> int:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    problems = list(check(Path(__file__).parents[1] / "src", Path(sys.argv[1])))
    for problem in problems:
        print(f"error: {problem}", file=sys.stderr)
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
