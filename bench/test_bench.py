"""The benchmark, end to end on small layers. No test depends on how long anything takes."""

import csv
import os
import shlex
import subprocess
import sys
from itertools import product
from pathlib import Path
from statistics import geometric_mean, median

import pytest
from runtimes.timing import without_overhead

HEADER = "name op n c h w kh kw sh sw pt pb pl pr ceil include_pad"
STEM = "stem max 2 19 11 14 3 3 2 2 0 0 0 0 1 0"
BLUR = "blur avg 1 8 9 7 3 3 1 1 1 1 1 1 0 0"
HEAD = "head avg 2 24 4 6 4 6 1 1 0 0 0 0 0 0"


def table(*rows):
    return "".join(row.replace(" ", "\t") + "\n" for row in rows)


CLEAN = table(HEADER, STEM, BLUR, HEAD)


@pytest.fixture
def bench(tmp_path):
    def run(text, *flags):
        layers, results = tmp_path / "layers.tsv", tmp_path / "results.tsv"
        layers.write_bytes(text.encode())
        command = [os.environ["NNPOOL_BENCH"], layers, "--passes=1", "--tsv", results, *flags]
        done = subprocess.run(command, capture_output=True, text=True)
        if done.returncode != 0:
            return done, None
        return done, list(csv.DictReader(results.read_text().splitlines(), delimiter="\t"))

    return run


def test_every_case_has_a_right_peer_and_a_floor(bench):
    _, rows = bench(CLEAN)
    assert len({(row["layer"], row["dtype"], row["layout"]) for row in rows}) == 18
    for row in rows:
        assert float(row["floor_us"]) > 0
        peer = min(float(row["oneDNN_us"]), float(row["XNNPACK_us"] or "inf"))
        assert float(row["speedup"]) == pytest.approx(peer / float(row["nnpool_us"]), rel=1e-4)


def test_xnnpack_sits_out_only_where_it_lacks_the_type_or_the_divisor(bench):
    done, rows = bench(CLEAN)
    absent = {(row["layer"], row["dtype"]) for row in rows if not row["XNNPACK_us"]}
    assert absent == {("blur", "s8"), ("blur", "u8")}
    assert "without XNNPACK" in done.stdout
    assert "without oneDNN" not in done.stdout


def test_every_peer_is_timed_without_the_check_too(bench):
    _, rows = bench(table(HEADER, STEM), "--no-check")
    for row in rows:
        assert 0 < float(row["oneDNN_us"]) < float("inf")
        assert 0 < float(row["XNNPACK_us"]) < float("inf")


def test_the_summary_is_the_geometric_mean(bench):
    done, rows = bench(CLEAN)
    printed = [line for line in done.stdout.splitlines() if line.startswith("all ")][-1].split()[1:]
    expected = [
        geometric_mean(
            float(row["speedup"])
            for row in rows
            if row["dtype"] in types and row["layout"] == layout
        )
        for types in ({"f32"}, {"s8", "u8"})
        for layout in ("nhwc", "nchw")
    ]
    assert [float(mean) for mean in printed] == pytest.approx(expected, rel=0.01, abs=0.001)


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.rstrip(),
        CLEAN.replace("19", "19.0"),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        "\n" + CLEAN.replace("\n", "\t\n\t\t\n"),
        table(HEADER.upper(), STEM, BLUR, HEAD).replace("stem", '"stem"'),
        table(*(" ".join(row.split()[::-1]) for row in (HEADER, STEM, BLUR, HEAD))),
    ],
)
def test_lists_as_people_save_them(bench, text):
    _, rows = bench(text, "--no-peers", "--dtype=u8", "--layout=nchw")
    assert [(row["layer"], row["group"]) for row in rows] == [
        ("stem", "strided"),
        ("blur", "stride 1"),
        ("head", "global"),
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (table(HEADER), ":1: the list has no layers"),
        (CLEAN.replace("\t", ","), ":1: no column 'name'"),
        (table(HEADER + " kh", STEM), ":1: two columns are called 'kh'"),
        (table(HEADER, "", STEM.replace("max", "median")), ":3: unknown op 'median'"),
        (table(HEADER, STEM.replace("19", "1.9")), ":2: c is '1.9'"),
        (table(HEADER, STEM.replace("19", "1.000")), ":2: c is '1.000', which may mean"),
        (table(HEADER, *[STEM] * 200).replace("\n", "\r"), ":1: lines must end in LF"),
        (table(HEADER, "stem"), ":2: 1 columns, but the header has 16"),
        (table(HEADER, STEM[:-2]), ":2: include_pad is ''"),
        (table(HEADER, STEM + " 7"), ":2: 17 columns"),
        (table(HEADER, STEM.replace("11 14", "99999 99999")), ":2: a tensor has more than"),
        (table(HEADER, HEAD.replace("24 4", "24 3")), ":2: window"),
        (table(HEADER, "\x1b" + STEM), ":2: column 1 holds control character"),
    ],
)
def test_a_bad_list_is_refused_by_line(bench, text, message):
    done, _ = bench(text)
    assert done.returncode == 1
    assert message in done.stderr


def layer(base, **cells):
    """A list of one layer: a row of the plain format with cells added, replaced or emptied."""
    row = dict(zip(HEADER.split(), base.split(), strict=True)) | cells
    return "\t".join(row) + "\n" + "\t".join(map(str, row.values())) + "\n"


NO_HEIGHT = dict.fromkeys(["h", "kh", "sh", "pt", "pb"], "")
NO_WINDOW = dict.fromkeys(["kh", "kw", "sh", "sw", "pt", "pb", "pl", "pr"], "")
DEPTH = {"d": 5, "kd": 3, "sd": 2, "pf": 1, "pk": 0}
QUANT = {"in_scale": 0.047, "in_zero": -5, "out_scale": 0.031, "out_zero": 3}
USUAL = {"f32", "s8", "u8"}


@pytest.mark.parametrize(
    ("text", "dtypes", "layouts"),
    [
        (layer(STEM, **NO_HEIGHT), USUAL, {"nwc", "ncw"}),
        (layer(BLUR, **DEPTH), USUAL, {"ndhwc", "ncdhw"}),
        (layer(STEM, dh=2, dw=3), USUAL, {"nhwc", "nchw"}),
        (layer(BLUR, **NO_WINDOW, oh=5, ow=3), USUAL, {"nhwc", "nchw"}),
        (layer(STEM, indices=1, dtype="f32"), {"f32"}, {"nhwc", "nchw"}),
        (layer(BLUR, op="rms"), {"f32"}, {"nhwc", "nchw"}),
        (layer(BLUR, dtype='"float16, BF16"'), {"f16", "bf16"}, {"nhwc", "nchw"}),
        (layer(BLUR, **QUANT), {"s8"}, {"nhwc", "nchw"}),
        (layer(HEAD, **QUANT, dialect="onnxruntime"), {"s8"}, {"nhwc", "nchw"}),
    ],
    ids=["1-D", "3-D", "dilated", "adaptive", "indices", "rms", "halves", "requantise", "dialect"],
)
def test_onednn_is_right_on_the_other_operators(bench, text, dtypes, layouts):
    done, rows = bench(text)
    assert {(row["dtype"], row["layout"]) for row in rows} == set(product(dtypes, layouts))
    assert all(row["oneDNN_us"] and row["floor_us"] for row in rows)
    assert "without oneDNN" not in done.stdout


@pytest.mark.parametrize(
    "text", [layer(BLUR, dtype="s16"), layer(BLUR, **NO_WINDOW, h=10, oh=7, ow=7)]
)
def test_a_case_that_no_peer_has_still_has_a_floor(bench, text):
    done, rows = bench(text)
    assert {(row["best_peer"], bool(row["floor_us"])) for row in rows} == {("", True)}
    assert "without" not in done.stdout


def test_indices_are_timed_against_methods_that_record_the_winner(bench):
    _, rows = bench(layer(STEM, indices=1, dtype="f32"))
    assert {tuple(row["best_peer"].split()[:2]) for row in rows} == {("oneDNN", "training")}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (layer(STEM, h=""), "h is ''"),
        (layer(STEM, kd=2), "d is ''"),
        (layer(BLUR, **NO_WINDOW, ow=3), "oh is ''"),
        (layer(HEAD, oh=2, ow=3), "window"),
        (layer(STEM, dtype="f32,f8"), "unknown dtype 'f8'"),
        (layer(STEM, dialect="latin"), "unknown dialect 'latin'"),
        (layer(STEM, op="unpool"), "op is 'unpool'"),
        (layer(BLUR, out_scale="0,5"), "out_scale is '0,5'"),
        (layer(BLUR, **QUANT, dtype="s8,u8"), "input_quant"),
    ],
)
def test_bad_optional_cells_are_refused(bench, text, message):
    done, _ = bench(text)
    assert done.returncode == 1
    assert ":2: " + message in done.stderr


def test_each_list_has_means_of_its_own(bench):
    operators = Path(__file__).parent / "operators.tsv"
    flags = ["--layer=head,resnet_gap", "--dtype=u8,s16", "--layout=nhwc", "--no-peers"]
    done, rows = bench(CLEAN, operators, *flags)
    assert [(row["layer"], row["dtype"]) for row in rows] == [("head", "u8"), ("resnet_gap", "s16")]
    means = [line.split()[1:] for line in done.stdout.splitlines() if line.startswith("all ")]
    assert [[mean != "-" for mean in line] for line in means] == [
        [False, False, True, False],
        [False, False, False, False, True],
    ]


@pytest.mark.parametrize("name", ["nchw", "ncdhw"])
def test_the_layout_filter_serves_every_rank(bench, name):
    _, rows = bench(layer(BLUR, **DEPTH), "--layout", name, "--no-peers")
    assert {row["layout"] for row in rows} == {"ncdhw"}


def test_filters(bench):
    layers = (Path(__file__).parent / "layers.tsv").read_text()
    flags = ["--group=tiny", "--layer=resnet,vww", "--dtype=s8", "--layout=nhwc"]
    _, rows = bench(layers, *flags, "--kernel=portable", "--no-peers")
    assert [(row["layer"], row["kernel"], row["best_peer"]) for row in rows] == [
        ("tiny_resnet8", "portable", ""),
        ("tiny_vww", "portable", ""),
    ]


@pytest.mark.parametrize(
    "flag", ["--layer=none", "--kernel=none", "--isa=none", "--isa=helium", "--passes=0", "--none"]
)
def test_a_bad_flag_is_refused(bench, flag):
    done, _ = bench(CLEAN, flag)
    assert done.returncode == 2
    assert done.stderr


def release(library):
    return f"--release={Path(os.environ['NNPOOL_BENCH']).parent / library}"


# Today's library stands in for release 1.0, so that no test needs the git history.
TWIN, IMPOSTOR = "../libnnpool.so", "libnnpool_impostor.so"


def test_the_release_is_timed_but_is_no_peer(bench):
    _, rows = bench(CLEAN, release(TWIN), "--no-peers")
    assert len(rows) == 18
    for row in rows:
        gain = float(row["release_us"]) / float(row["nnpool_us"])
        assert float(row["gain_over_release"]) == pytest.approx(gain, rel=1e-4)
        assert row["release_kernel"] == row["kernel"]
        assert row["best_peer"] == row["speedup"] == ""


def test_without_the_release_nothing_is_said_of_it(bench):
    done, rows = bench(table(HEADER, STEM), "--no-peers")
    assert {(row["release_us"], row["gain_over_release"]) for row in rows} == {("", "")}
    assert "gain" not in done.stdout
    assert "faster than 1.0" not in done.stdout


@pytest.mark.parametrize(("name", "of"), [("geometric mean", geometric_mean), ("median", median)])
def test_the_gain_over_the_release_is_summed_up_by_group(bench, name, of):
    # The portable kernel spreads the gains, so that mean and median differ.
    done, rows = bench(CLEAN, release(TWIN), "--no-peers", "--kernel=portable")
    summary = done.stdout.split(f"Times faster than 1.0, {name}\n")[1].splitlines()[1:5]
    for group, line in zip(["strided", "stride 1", "global", "all"], summary, strict=True):
        expected = [
            of(
                float(row["gain_over_release"])
                for row in rows
                if group in (row["group"], "all")
                and row["dtype"] in types
                and row["layout"] == layout
            )
            for types in ({"f32"}, {"s8", "u8"})
            for layout in ("nhwc", "nchw")
        ]
        printed = [float(figure) for figure in line.removeprefix(group).split()]
        assert printed == pytest.approx(expected, rel=0.01, abs=0.001)


def test_the_cap_holds_for_both_libraries(bench):
    _, rows = bench(CLEAN, release(TWIN), "--no-peers", "--isa=portable")
    kernels = {row[column] for row in rows for column in ("kernel", "release_kernel")}
    assert {kernel.split("-")[0] for kernel in kernels} == {"portable"}


ONE_CASE = ["--no-peers", "--dtype=f32", "--layout=nhwc"]


def test_a_cap_that_the_release_does_not_know_leaves_it_its_best(bench):
    flags = [release(IMPOSTOR), "--no-check", "--isa=portable", *ONE_CASE]
    _, (row,) = bench(table(HEADER, STEM), *flags)
    assert (row["kernel"], row["release_kernel"]) == ("portable-general", "impostor")


def test_a_release_that_is_wrong_gets_no_time(bench):
    done, (row,) = bench(table(HEADER, STEM), release(IMPOSTOR), *ONE_CASE)
    assert "without release impostor: output 0 is " in done.stdout
    assert row["release_us"] == row["gain_over_release"] == ""


def test_a_release_that_cannot_be_loaded_fails_the_run(bench):
    done, _ = bench(CLEAN, release("absent.so"))
    assert done.returncode == 1
    assert "cannot load release 1.0" in done.stderr


def test_the_order_changes_from_pass_to_pass(bench):
    flags = [release(IMPOSTOR), "--no-check", "--passes=100", *ONE_CASE]
    done, _ = bench(table(HEADER, STEM), *flags)
    left_by_the_one_before = done.stderr.split()[2:]  # Preparing has an order of its own.
    assert len(set(left_by_the_one_before)) > 1


STAND_IN = "--runtimes=" + shlex.join([sys.executable, str(Path(__file__).parent / "stand_in.py")])
UNPADDED = layer(STEM, ceil=0)


@pytest.mark.parametrize(("flags", "offset"), [([], 0), (["--misaligned"], 16)])
def test_only_a_runtime_that_is_right_gets_a_time(bench, flags, offset):
    done, rows = bench(UNPADDED, STAND_IN, "--without=pooling", *flags)
    assert "Runtimes: a stand-in." in done.stdout
    assert "without ONNXRuntime zeros: output 0 is 0, not " in done.stdout
    assert f"without PyTorch refusal: 'offset {offset}\\non 1 core'" in done.stdout
    assert len(rows) == 6
    for row in rows:
        assert row["ONNXRuntime_us"] == row["PyTorch_us"] == ""
        assert 0 < float(row["best_peer_us"]) <= float(row["LiteRT_us"]) < float("inf")
        if row["dtype"] != "f32":
            detour = " via nhwc" if row["layout"] == "nchw" else ""
            assert row["best_peer"] == "LiteRT numpy" + detour


def test_a_cold_run_times_everyone(bench):
    done, (row,) = bench(UNPADDED, STAND_IN, "--cold", "--dtype=u8", "--layout=nhwc")
    assert "cold caches" in done.stdout
    for name in ("nnpool", "oneDNN", "XNNPACK", "LiteRT", "floor"):
        assert 0 < float(row[f"{name}_us"]) < float("inf")


@pytest.mark.parametrize("command", ["false", "echo heading >&9"])
def test_a_worker_that_ends_fails_the_run(bench, command):
    done, _ = bench(UNPADDED, "--runtimes", command)
    assert done.returncode == 1
    assert "--runtimes command ended without answering" in done.stderr


@pytest.mark.parametrize(("seconds", "counted"), [(10, 8), (3, 2), (1, 1)])
def test_overhead_comes_off_but_never_below_itself(seconds, counted):
    assert without_overhead(seconds, overhead=2) == counted
