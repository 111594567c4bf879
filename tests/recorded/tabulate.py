"""Turn recorded problems, one JSON object a line, into the C table that records.h declares."""

import argparse
import json
import struct
from pathlib import Path
from typing import Any

Record = dict[str, Any]

# The constant, and the C type that stores an element.
DTYPES = {
    "float32": ("NNPOOL_F32", "float"),
    "float16": ("NNPOOL_F16", "uint16_t"),
    "int8": ("NNPOOL_S8", "int8_t"),
    "uint8": ("NNPOOL_U8", "uint8_t"),
    "int16": ("NNPOOL_S16", "int16_t"),
}
NOT_FINITE = {"nan": "NAN", "inf": "INFINITY", "-inf": "-INFINITY"}
PADDINGS = {"VALID": "VALID", "SAME": "SAME", "SAME_UPPER": "SAME", "SAME_LOWER": "SAME_LOWER"}


def braces(items: Any) -> str:
    return "{" + ", ".join(map(str, items)) + "}"


def quant(scale: float, zero_point: int) -> str:
    return braces([float(scale).hex(), zero_point])


def literal(value: float | str, dtype: str) -> str:
    if dtype == "float16":
        return hex(struct.unpack("H", struct.pack("e", float(value)))[0])
    return NOT_FINITE.get(value, str(value))


def array(c_type: str, literals: list[Any]) -> str:
    return braces([f"(const {c_type}[]){braces(literals)}", f"{len(literals)} * sizeof({c_type})"])


def tensor(values: list[Any] | Record, dtype: str) -> str:
    values = [values["fill"]] if isinstance(values, dict) else values
    return array(DTYPES[dtype][1], [literal(value, dtype) for value in values])


def case_fields(case: Record) -> tuple[Record, list[str]]:
    """The descriptor's fields and flags for a line of cases.jsonl."""
    kind, _, op = case["op"].rpartition("_")
    names = {"window": "window", "stride": "stride", "dilation": "dilation"}
    names |= {"pads_begin": "pad_before", "pads_end": "pad_after", "output_size": "output_size"}
    fields = {field: braces(case[key]) for key, field in names.items() if key in case}
    fields["op"] = f"NNPOOL_{op.upper()}"
    fields["dialect"] = f"NNPOOL_DIALECT_{case['rules'].upper()}"
    if "auto_pad" in case:
        fields["padding"] = f"NNPOOL_PAD_{PADDINGS[case['auto_pad']]}"
    if case.get("include_pad"):
        fields["divisor_rule"] = "NNPOOL_DIVIDE_PADDED"
    if case.get("activation", "none") != "none":
        fields["activation"] = f"NNPOOL_{case['activation'].upper()}"
    flags = [kind.upper()] if kind else []
    flags += [key.upper() for key in ("ceil", "indices") if case.get(key)]
    for side in ("input", "output") if case["quantisation"] else ():
        given = case["quantisation"]
        fields[f"{side}_quant"] = quant(given[f"{side}_scale"], given[f"{side}_zero_point"])
        flags.append(f"HAS_{side.upper()}_QUANT")
    return fields, flags


def golden_dialect(vector: Record) -> str:
    if vector["runtime"] == "nnacl":
        return "MINDSPORE" if "Opt" in vector["function"] else "MINDSPORE_PLAIN"
    return {"cmsis_nn": "CMSIS_NN", "acl_cl": "ACL"}[vector["runtime"]]


def golden_fields(vector: Record) -> tuple[Record, list[str]]:
    """The same for a golden vector. Its output size is left for the library to work out."""
    fields = {
        "op": f"NNPOOL_{vector['op'].upper()}",
        "dialect": f"NNPOOL_DIALECT_{golden_dialect(vector)}",
        "window": braces(vector["window"]),
        "stride": braces(vector["stride"]),
        "pad_before": braces(vector["pads"][0::2]),
        "pad_after": braces(vector["pads"][1::2]),
        "clamp_min": vector["clamp"][0],
        "clamp_max": vector["clamp"][1],
    }
    if not vector["flags"]["exclude_padding"]:
        fields["divisor_rule"] = "NNPOOL_DIVIDE_PADDED"
    flags = ["HAS_CLAMP", "CEIL"] if vector["flags"]["ceil_mode"] else ["HAS_CLAMP"]
    for side in ("input", "output") if vector["input_scale"] else ():
        (scale,) = struct.unpack(">f", bytes.fromhex(vector[f"{side}_scale_bits"][2:]))
        fields[f"{side}_quant"] = quant(scale, vector[f"{side}_zero_point"])
        flags.append(f"HAS_{side.upper()}_QUANT")
    return fields, flags


def initialiser(fields: Record) -> str:
    return braces(f".{name} = {value}" for name, value in fields.items())


def row(record: Record) -> str:
    desc, flags = golden_fields(record) if "runtime" in record else case_fields(record)
    desc |= {
        "struct_size": "sizeof(nnpool_desc)",
        "flags": " | ".join(f"NNPOOL_{flag}" for flag in flags) or 0,
        "dtype": DTYPES[record["dtype"]][0],
        "layout": f"NNPOOL_{record['layout']}",
        "rank": len(record["shape"]),
        "shape": braces(record["shape"]),
    }
    fields = {"name": json.dumps(record["id"]), "desc": initialiser(desc)}
    fields["input"] = tensor(record["input"], record["dtype"])
    if not record.get("error"):
        fields["output"] = tensor(record["output"], record["dtype"])
        fields["output_shape"] = braces(record["output_shape"])
    if "indices" in record:
        fields["indices"] = array("int64_t", record["indices"])
    return initialiser(fields)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--output", required=True, type=Path)
    parser.add_argument("--only", action="append", help="a file's stem; may be repeated")
    arguments = parser.parse_args()
    files = {path.stem: path for path in arguments.files}
    if unknown := set(arguments.only or ()) - set(files):
        parser.error(f"--only {min(unknown)} is not one of {', '.join(files)}")
    texts = [files[stem].read_text(encoding="utf-8") for stem in arguments.only or files]
    rows = [f"    {row(json.loads(line))},\n" for text in texts for line in text.splitlines()]
    arguments.output.write_text(
        '#include "records.h"\n\n#include <math.h>\n\n'
        f"const record records[] = {{\n{''.join(rows)}}};\n"
        f"const int32_t record_count = {len(rows)};\n",
        encoding="utf-8",
    )


if __name__ == "__main__":
    main()
