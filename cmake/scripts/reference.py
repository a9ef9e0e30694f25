"""Writes the "Calls" section of each page in docs/reference, and the index, from the headers: reference.py [--check]

With --check it writes nothing, and fails if a page differs. Either way it fails if something public has no page, or a
call or option has no comment. The page of NAME.hpp, and of NAME_PART.hpp unless that has its own, is NAME.md. Any other
header goes on the page whose introduction names it.
"""

import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby, takewhile
from pathlib import Path

from declarations import Declaration, public_declarations

ROOT = Path(__file__).resolve().parents[2]
HEADERS = ROOT / "include" / "inkling"
PAGES = ROOT / "docs" / "reference"
NOTICE = "<!-- Written by `cmake/run.sh reference`. To change what follows, edit the headers. -->"
CALLS = f"## Calls\n\n{NOTICE}\n"
ON_THE_PAGE = ("Guarantee:", "Cost:", "Paper:", "Papers:")  # from here on, a class's comment repeats its page


def include_of(header: Path) -> str:
    return f"<{header.relative_to(HEADERS.parent).as_posix()}>"


def page_of(header: Path) -> Path | None:
    if "detail" in header.relative_to(HEADERS).parts:
        return None
    for stem in (header.stem, header.stem.rpartition("_")[0]):
        if (named := PAGES / f"{stem}.md").exists():
            return named
    introductions = {page: page.read_text(encoding="utf-8").split("\n## ")[0] for page in sorted(PAGES.glob("*.md"))}
    return next((page for page, text in introductions.items() if include_of(header) in text), None)


def runs_of(declarations: list[Declaration]) -> list[list[Declaration]]:
    """An overload or member type that has no comment goes with the one on the line above it."""
    runs: list[list[Declaration]] = []
    for each in declarations:
        last = runs[-1][-1] if runs else None
        is_overload = last is not None and last.name == each.name and last.lines.stop == each.lines.start
        is_next_type = last is not None and last.kind == each.kind == "typedef" and not last.comment
        if not each.comment and (is_overload or is_next_type):
            runs[-1].append(each)
        else:
            runs.append([each])
    return runs


def shown_members(owner: Declaration) -> list[Declaration]:
    """An iterator has the calls of its standard concept."""
    return [] if owner.name.endswith("iterator") else owner.members


def is_deduction_guide(each: Declaration) -> bool:
    name = re.escape(each.name)
    return re.search(rf"\b{name}\(.*\)\s*->\s*{name}<", each.signature, re.DOTALL) is not None


def faults_of(declarations: list[Declaration], owner: str = "") -> Iterator[str]:
    for each, *_ in runs_of(declarations):
        place = f"{each.header.relative_to(ROOT)}:{each.lines.start + 1}"
        is_plain = each.signature.endswith(("= default;", "= delete;")) or is_deduction_guide(each)
        is_option = each.kind == "variable" and owner.endswith("options")
        if not each.comment and (is_option or (each.kind == "function" and not is_plain)):
            yield f"{place}: {each.name} has no /// comment"
        if each.kind in ("class", "struct") and re.search(r":\s+(public\s+)?detail::", each.signature):
            yield f"{place}: {each.name} has a base class in detail, whose calls no page would show"
        yield from faults_of(shown_members(each), each.name)


def prose(comment: list[str]) -> str:
    """Comments are Markdown already, but an angle bracket outside code would open a tag."""
    code_or_bracket = re.compile(r"^    .*|`[^`]*`|<(?=\w)", re.M)
    return code_or_bracket.sub(lambda found: "&lt;" if found[0] == "<" else found[0], "\n".join(comment)).strip("\n")


def blocks_of(run: list[Declaration]) -> list[str]:
    code = "\n".join(each.signature for each in run)
    comment = list(takewhile(lambda line: not line.startswith(ON_THE_PAGE), run[0].comment))
    return [f"```cpp\n{code}\n```", *([prose(comment)] if comment else [])]


def table_of(fields: list[Declaration]) -> str:
    cells = [(f"`{' '.join(each.signature[:-1].split())}`", prose(each.comment).replace("\n", " ")) for each in fields]
    rows = ["| " + " | ".join(cell.replace("|", r"\|") for cell in row) + " |" for row in cells]
    return "\n".join(["| field | meaning |", "|---|---|", *rows])


def members_of(owner: Declaration) -> Iterator[str]:
    members = shown_members(owner)
    if fields := [each for each in members if each.kind == "variable"]:
        yield table_of(fields)
    for run in runs_of([each for each in members if each.kind not in ("variable", "function")]):
        yield from blocks_of(run)
    yield from sections_of([each for each in members if each.kind == "function"], "####")


def sections_of(declarations: list[Declaration], level: str) -> Iterator[str]:
    """One section for each name, in the order in which the header first declares them."""
    by_name: dict[str, list[Declaration]] = defaultdict(list)
    for each in declarations:
        by_name[each.name].append(each)
    for name, overloads in by_name.items():
        yield f"{level} `{name}`"
        for run in runs_of(overloads):
            yield from blocks_of(run)
            yield from members_of(run[0])


def calls_of(declarations: list[Declaration]) -> str:
    parts = [CALLS.rstrip()]
    for header, own in groupby(declarations, lambda each: each.header):
        parts += [f"These are declared in `{include_of(header)}`.", *sections_of(list(own), "###")]
    return "\n\n".join(parts) + "\n"


def index_of(pages: dict[Path, list[Declaration]]) -> str:
    lines = ["# Reference", "", NOTICE, ""]
    lines.append("Every public name is listed here, as it is spelt within `namespace inkling`.")
    lines.append("If you are new to the library, start with [the guide](../guide/README.md).")
    for folder, group in groupby(pages.items(), lambda item: item[1][0].header.parent.name):
        lines += ["", f"## {folder}", "", "| page | names |", "|---|---|"]
        for page, declarations in group:
            names = dict.fromkeys(f"`{each.name}`" for each in declarations if not each.name.endswith("iterator"))
            lines.append(f"| [{page.stem}]({page.name}) | {', '.join(names)} |")
    return "\n".join(lines) + "\n"


def main(check_only: bool) -> list[str]:
    declarations = public_declarations(HEADERS)
    faults = [] if declarations else ["Doxygen found nothing public"]
    pages: dict[Path, list[Declaration]] = defaultdict(list)
    for header, group in groupby(declarations, lambda each: each.header):
        own = list(group)
        faults += faults_of(own)
        if page := page_of(header):
            pages[page] += own
        else:
            faults.append(f"{header.relative_to(ROOT)}: no page has {', '.join(each.name for each in own)}")

    wanted = {PAGES / "README.md": index_of(pages)}
    for page in sorted(set(PAGES.glob("*.md")) - set(wanted)):
        written = page.read_text(encoding="utf-8").split(CALLS)[0].rstrip() + "\n"
        if page in pages and "\n## Calls\n" in written:
            faults.append(f'{page.relative_to(ROOT)}: rename or remove the hand-written section "Calls"')
        else:
            wanted[page] = f"{written}\n{calls_of(pages[page])}" if page in pages else written
    for page, text in wanted.items():
        if not check_only:
            page.write_text(text, encoding="utf-8")
        elif not page.exists() or page.read_text(encoding="utf-8") != text:
            faults.append(f"{page.relative_to(ROOT)}: differs from the headers; run cmake/run.sh reference")
    return faults


if __name__ == "__main__":
    if sys.argv[1:] not in ([], ["--check"]):
        sys.exit(__doc__)
    sys.exit("\n".join(main(check_only=len(sys.argv) > 1)) or None)
