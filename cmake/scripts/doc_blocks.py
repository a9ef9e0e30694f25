"""Writes the C++ blocks of Markdown pages as source files: doc_blocks.py OUTPUT_FOLDER PAGE...

A block with `int main` is a whole program and gets a file of its own, so it must include what it uses. The other blocks
are statements: each becomes a function, all in one file, after inkling's headers and the common standard ones.
"""

import re
import sys
from dataclasses import dataclass
from pathlib import Path

from reference import CALLS

INCLUDE_ROOT = Path(__file__).resolve().parents[2] / "include"
STANDARD_HEADERS = """algorithm array atomic chrono cmath cstddef cstdint cstdio fstream functional iostream map memory
    memory_resource numeric optional set span sstream string string_view thread tuple unordered_map unordered_set utility
    vector""".split()
FENCED_BLOCK = re.compile(r"^[ \t]*```(?:cpp|c\+\+)[^\n]*\n(.*?)^[ \t]*```", re.MULTILINE | re.DOTALL)
INCLUDE_LINE = re.compile(r"^[ \t]*#include[^\n]*", re.MULTILINE)


@dataclass(frozen=True)
class Block:
    page: Path
    first_line: int
    code: str

    def is_program(self) -> bool:
        return re.search(r"\bint main\s*\(", self.code) is not None

    def line_directive(self) -> str:
        """Makes the compiler's messages point into the page."""
        return f'#line {self.first_line} "{self.page.as_posix()}"\n'


def blocks_of(page: Path) -> list[Block]:
    text = page.read_text(encoding="utf-8").split(CALLS)[0]  # what follows is copied from the headers
    return [Block(page, text.count("\n", 0, match.start(1)) + 1, match[1]) for match in FENCED_BLOCK.finditer(text)]


def as_functions(blocks: list[Block]) -> str:
    interop = sorted(path.relative_to(INCLUDE_ROOT).as_posix() for path in INCLUDE_ROOT.glob("inkling/interop/*.hpp"))
    parts = [f"#include <{header}>\n" for header in ["inkling/inkling.hpp", *interop, *STANDARD_HEADERS]]
    for block in blocks:
        parts += [f"{block.line_directive()}{line}\n" for line in INCLUDE_LINE.findall(block.code)]
    for number, block in enumerate(blocks):
        parts.append(f"auto block_{number}() {{\n{block.line_directive()}{INCLUDE_LINE.sub('', block.code)}}}\n")
    return "".join(parts)


def main(folder: Path, pages: list[Path]) -> None:
    blocks = [block for page in pages for block in blocks_of(page)]
    programs = [block for block in blocks if block.is_program()]
    statements = [block for block in blocks if not block.is_program()]
    folder.mkdir(parents=True, exist_ok=True)
    for number, block in enumerate(programs):
        (folder / f"program_{number}.cpp").write_text(block.line_directive() + block.code, encoding="utf-8")
    if statements:
        (folder / "statements.cpp").write_text(as_functions(statements), encoding="utf-8")
    print(f"{len(pages)} pages: {len(programs)} programs and {len(statements)} blocks of statements")


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), [Path(argument) for argument in sys.argv[2:]])
