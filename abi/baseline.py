"""Records a shared library's ABI, or fails if it has changed in more than growth.

abidw describes the functions and their types. It sees neither macros nor anonymous enums, so their
values are listed apart.
"""

import argparse
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from xml.etree import ElementTree

TYPES, CONSTANTS = "libnnpool.abi", "constants.txt"
NOT_CONSTANTS = re.compile(r"NNPOOL_(API|VERSION_\w+|\w+_H)")
ONLY_THE_INTERFACE = [
    "--drop-private-types",
    "--drop-undefined-syms",
    "--exported-interfaces-only",
    "--no-comp-dir-path",
    "--no-corpus-path",
    "--no-elf-needed",
    "--no-show-locs",
    "--short-locs",
]


def output_of(*command: str | Path, given: str = "") -> str:
    return subprocess.check_output(command, input=given, text=True)


def describe(library: Path, headers: Path) -> str:
    text = output_of(
        "abidw", *ONLY_THE_INTERFACE, "--type-id-style", "hash", "--headers-dir", headers, library
    )
    corpus = ElementTree.fromstring(text)
    exported = {symbol.get("name") for symbol in corpus.iter("elf-symbol")}
    untyped = exported - {entry.get("elf-symbol-id") for entry in corpus.iter()}
    if untyped:
        sys.exit(f"{library} has no debug information on {min(untyped)}, so changes would pass")
    return text


def constants_in(headers: Path, scratch: Path) -> list[str]:
    """As lines of name and value."""
    includes = "".join(f'#include "{path.resolve()}"\n' for path in sorted(headers.glob("*.h")))
    code = output_of("cc", "-E", "-dD", "-P", "-x", "c", "-", given=includes)
    names = dict.fromkeys(re.findall(r"\bNNPOOL_\w+", code))
    prints = "".join(
        f'printf("{name} %lld\\n", (long long)({name}));\n'
        for name in names
        if not NOT_CONSTANTS.fullmatch(name)
    )
    program = f"#include <stdio.h>\n{includes}int main(void) {{\n{prints}}}\n"
    output_of("cc", "-o", scratch / "constants", "-x", "c", "-", given=program)
    return output_of(scratch / "constants").splitlines()


def growing_structs(corpus: ElementTree.Element) -> list[ElementTree.Element]:
    first_field = "data-member[@layout-offset-in-bits='0']/var-decl[@name='struct_size']"
    return [struct for struct in corpus.iter("class-decl") if struct.find(first_field) is not None]


def without_appended_fields(current: str, released: str) -> str:
    """abidiff's own rule for appended fields would also hide other changes to the same struct."""
    released_bits = {
        struct.attrib["name"]: int(struct.attrib["size-in-bits"])
        for struct in growing_structs(ElementTree.fromstring(released))
    }
    corpus = ElementTree.fromstring(current)
    for struct in growing_structs(corpus):
        bits = released_bits.get(struct.attrib["name"])
        if bits is None or int(struct.attrib["size-in-bits"]) <= bits:
            continue
        struct.set("size-in-bits", str(bits))
        for field in struct.findall("data-member"):
            if int(field.attrib["layout-offset-in-bits"]) >= bits:
                struct.remove(field)
    return ElementTree.tostring(corpus, encoding="unicode")


def types_are_kept(current: str, baseline: Path, scratch: Path) -> bool:
    trimmed = scratch / TYPES
    trimmed.write_text(without_appended_fields(current, baseline.read_text()))
    # What abidiff calls harmless, such as a renamed field, still breaks a program's source.
    strict = ["--no-default-suppression", "--harmless", "--no-added-syms"]
    return subprocess.call(["abidiff", *strict, baseline, trimmed]) == 0


def constants_are_kept(current: list[str], baseline: Path) -> bool:
    lost = [line for line in baseline.read_text().splitlines() if line not in current]
    for line in lost:
        print(f"A released constant is changed or gone: {line}")
    return not lost


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=["check", "record"])
    parser.add_argument("library", type=Path, help="built with debug information")
    parser.add_argument("headers", type=Path, help="the folder of public headers")
    parser.add_argument("baseline", type=Path, help=f"the folder of {TYPES} and {CONSTANTS}")
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch:
        types = describe(args.library, args.headers)
        constants = constants_in(args.headers, Path(scratch))
        if args.action == "record":
            (args.baseline / TYPES).write_text(types)
            (args.baseline / CONSTANTS).write_text("".join(f"{line}\n" for line in constants))
            return
        kept = [
            types_are_kept(types, args.baseline / TYPES, Path(scratch)),
            constants_are_kept(constants, args.baseline / CONSTANTS),
        ]
    if not all(kept):
        sys.exit(f"{args.library} breaks the released ABI")


if __name__ == "__main__":
    main()
