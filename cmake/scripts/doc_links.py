"""Fails if a relative link in Markdown names a file or heading that does not exist: doc_links.py PAGE..."""

import re
import sys
from collections import Counter
from collections.abc import Iterator
from functools import cache
from pathlib import Path

FENCED_BLOCK = re.compile(r"^[ \t]*```.*?^[ \t]*```", re.MULTILINE | re.DOTALL)
CODE_OR_LINK = re.compile(r"`[^`\n]*`|\]\((?![a-z]+:)([^)\s]+)\)")


def prose_of(page: Path) -> str:
    """The page with its blocks of code blanked, so that lines keep their numbers."""
    return FENCED_BLOCK.sub(lambda block: "\n" * block[0].count("\n"), page.read_text(encoding="utf-8"))


@cache
def anchors_of(page: Path) -> set[str]:
    """As GitHub spells them. A repeated heading gets -1, -2 and so on."""
    headings = [re.sub(r"\]\([^)]*\)", "", text) for text in re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)]
    counts = Counter(re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings)
    return {f"{name}-{number}" if number else name for name, count in counts.items() for number in range(count)}


def broken_links(page: Path) -> Iterator[str]:
    for number, line in enumerate(prose_of(page).splitlines(), 1):
        for link in (found[1] for found in CODE_OR_LINK.finditer(line) if found[1]):
            path, _, anchor = link.partition("#")
            target = page.parent / path if path else page
            if not target.exists():
                yield f"{page}:{number}: there is no file {link}"
            elif anchor and target.suffix == ".md" and anchor not in anchors_of(target):
                yield f"{page}:{number}: there is no heading {link}"


if __name__ == "__main__":
    sys.exit("\n".join(fault for page in sys.argv[1:] for fault in broken_links(Path(page))) or None)
