"""Writes headers that need no other file: single_headers.py INCLUDE_FOLDER XXHASH_H OUTPUT_FOLDER

Each original header keeps an include guard of its own in every output, which is why any two outputs go together.
"""

import re
import sys
from dataclasses import dataclass, field
from pathlib import Path

OWN_INCLUDE = re.compile(r"#include <(inkling/[^>]+)>")
SHARED_LAYERS = ("core", "simd")
OPTIONAL_CORE_HEADERS = ("inkling/core/siphash_hasher.hpp",)  # no structure brings these in


@dataclass
class Amalgamation:
    include_folder: Path
    xxhash: str
    lines: list[str] = field(default_factory=list)
    always_included: set[str] = field(default_factory=set)

    def add(self, header: str, conditional: bool = False) -> None:
        """Appends `header`. One that was met only inside an #if is appended again when it is next met."""
        if header in self.always_included:
            return
        if not conditional:
            self.always_included.add(header)
        guard = re.sub(r"\W", "_", header).upper()
        self.lines += [f"#ifndef {guard}", f"#define {guard}"]
        depth = 0
        for line in (self.include_folder / header).read_text(encoding="utf-8").splitlines():
            depth += line.startswith("#if") - line.startswith("#endif")
            if included := OWN_INCLUDE.match(line):
                self.add(included[1], conditional or depth > 0)
            elif line.startswith("#include <xxhash.h>"):
                self.lines.append(self.xxhash)
            elif line != "#pragma once":
                self.lines.append(line.replace("__has_include(<xxhash.h>)", "1"))
        self.lines.append(f"#endif  // {guard}")


def public_headers(include_folder: Path) -> list[str]:
    structures = [path for path in include_folder.glob("inkling/*/*.hpp") if path.parent.name not in SHARED_LAYERS]
    names = sorted(path.relative_to(include_folder).as_posix() for path in structures)
    return ["inkling/inkling.hpp", *OPTIONAL_CORE_HEADERS, *names]


def main(include_folder: Path, xxhash_path: Path, output_folder: Path) -> None:
    headers = public_headers(include_folder)
    if len({Path(header).name for header in headers}) != len(headers):
        sys.exit("two public headers have the same file name")
    if output_folder.resolve().is_relative_to(include_folder.resolve()):
        sys.exit(f"{output_folder} is inside the library's own include folder; name another")
    xxhash = xxhash_path.read_text(encoding="utf-8")  # its licence is its first comment
    licence = (include_folder.parent / "LICENSE").read_text(encoding="utf-8").splitlines()
    output_folder.mkdir(parents=True, exist_ok=True)
    for header in headers:
        banner = [f"Generated from <{header}>. It holds xxHash, whose own licence is further down.", "", *licence]
        whole = Amalgamation(include_folder, xxhash, [f"// {line}".rstrip() for line in banner])
        whole.add(header)
        (output_folder / Path(header).name).write_text("\n".join(whole.lines) + "\n", encoding="utf-8")
    print(f"wrote {len(headers)} headers to {output_folder}")


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    try:
        main(Path(sys.argv[1]), Path(sys.argv[2]), Path(sys.argv[3]))
    except OSError as error:
        sys.exit(str(error))
