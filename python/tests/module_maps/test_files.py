"""The text form and the ROOT files of a map."""

import gzip
import re
from pathlib import Path

import numpy as np
import pytest

import trackgraph as tg
from module_maps import cases, definition
from support import saved

pytestmark = pytest.mark.usefixtures("in_scratch_folder")


def some_rows(convention="mmg"):
    """Return rows out of order, with one repeated, infinite bounds, and ids above 2⁶³."""
    whole, _ = cases.small_detector(convention)
    modules, count, low, high = (array[np.r_[30_000:0:-600, 600]] for array in whole[:4])
    modules[1] += np.uint64(2**63)
    low[2, 0], high[2, 0] = -np.inf, np.inf
    return definition.ModuleMap(modules, count, low, high, convention)


def without_deta(convention):
    rows = some_rows(convention)
    rows.low[:, [3, 7]], rows.high[:, [3, 7]] = -np.inf, np.inf
    return rows


@pytest.fixture
def text():
    definition.write_text("clean.txt", some_rows())
    return Path("clean.txt").read_text()


@pytest.fixture
def uproot():
    return pytest.importorskip("uproot")


@pytest.mark.parametrize("convention", cases.CONVENTIONS)
@pytest.mark.parametrize("name", ["m.txt", "m.txt.gz", "m.zst", "m.triplets.root", "a:b.root"])
def test_a_map_comes_back_unchanged(name, convention):
    if name.endswith(".root"):
        pytest.importorskip("uproot")
    tg.write_module_map(name, cases.ours(some_rows(convention)))
    cases.assert_same_map(tg.read_module_map(name), some_rows(convention))
    other = "acorn" if convention == "mmg" else "mmg"
    with pytest.raises(ValueError, match=f'{name}: the map is in the convention "{convention}"'):
        tg.read_module_map(name, convention=other)
    tg.write_module_map(name, tg.ModuleMap.learn([], convention=convention, progress=False))
    assert len(tg.read_module_map(name, convention=convention)) == 0


def test_the_text_is_that_of_the_definition(text):
    tg.write_module_map("ours.txt", cases.ours(some_rows()))
    assert Path("ours.txt").read_text() == text


@pytest.mark.parametrize("tolerance", [1e-10, 1e-7, 0.1, 3])
def test_the_tolerance_is_that_of_the_definition(text, tolerance):
    expected = definition.read_text("clean.txt", tolerance=tolerance)
    cases.assert_same_map(tg.read_module_map("clean.txt", tolerance=tolerance), expected)


@pytest.mark.parametrize("tolerance", [-0.1, np.nan, np.inf])
def test_a_bad_tolerance_is_refused(text, tolerance):
    with pytest.raises(ValueError, match=r"^tolerance is .*, but must be finite and at least 0"):
        tg.read_module_map("clean.txt", tolerance=tolerance)


RESAVED = {
    "tabs": lambda text: text.replace(" ", "\t"),
    "padded": lambda text: "  " + text.replace(" ", " \t ").replace("\n", " \n  "),
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "empty lines": lambda text: "\n \n" + text.replace("\n", "\n\t\n\n"),
    "no last line end": str.rstrip,
    "comments": lambda text: f"# made for a test\n{text}# the end\n",
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "commas": lambda text: text.replace(" ", ","),
    "commas and spaces": lambda text: text.replace(" ", ", "),
    "decimal commas": lambda text: text.replace(" ", ";").replace(".", ","),
    "no-break spaces": lambda text: text.replace(" ", "\xa0"),
    "quoted": lambda text: re.sub(r"\S+", r'"\g<0>"', text),
    "capitals": str.upper,
    "past float64": lambda text: text.replace("inf", "1e999"),
}


@pytest.mark.parametrize("how", RESAVED)
def test_a_text_that_was_saved_again_reads_the_same(text, how):
    cases.assert_same_map(tg.read_module_map(saved("map.txt", RESAVED[how](text))), some_rows())


@pytest.mark.parametrize(
    ("column", "word", "cause"),
    [
        (23, "", "has 23 columns, but a line of a module map has 24"),
        (23, "1 2", "has 25 columns"),
        (4, "nan", "a bound of z0_12 is NaN"),
        (21, "1e9", r"diff_dzdr has the minimum 1e\+09, which is above its maximum"),
        (9, "0.1x", '"0.1x" in column 10 is not a number'),
        (9, "-1,234", "column 10 may have a decimal mark or grouped thousands"),
        (1, "1.80144E+16", "in column 2 has lost digits"),
        (0, str(2**64), "in column 1 does not fit 64 bits"),
        (3, "-1", "the count is -1"),
    ],
)
def test_a_damaged_line_is_named(text, column, word, cause):
    lines = [line.split() for line in text.splitlines()]
    lines[6][column] = word
    with pytest.raises(ValueError, match=f"map.txt, line 8: .*{cause}"):
        tg.read_module_map(saved("map.txt", "\n" + "\n".join(map(" ".join, lines))))


def test_other_damage_to_text_is_refused(text):
    for contents, cause in {
        b"": "the file has no triplets",
        text[:-60].encode(): "line 51: .* columns",
        gzip.compress(text.encode())[:-9]: "the compressed data is damaged",
        text.encode()[:500] + bytes(100): "it has a zero byte",
    }.items():
        with pytest.raises(ValueError, match=cause):
            tg.read_module_map(saved("map.txt", contents))
    with pytest.raises(FileNotFoundError, match=r"missing\.txt"):
        tg.read_module_map("missing.txt")


@pytest.mark.parametrize(("others", "verdict"), [(0, "mmg"), (1, "mmg"), (2, None), (81, "acorn")])
def test_nine_votes_in_ten_decide(others, verdict):
    bounds = np.ones((9 + others, 10))
    bounds[:9, [3, 7]] = -1
    arrays = np.ones((len(bounds), 3), int), bounds, bounds
    assert definition.convention_of(bounds, bounds) == verdict
    if verdict:
        assert tg.ModuleMap.from_arrays(*arrays).convention == verdict
    else:
        with pytest.raises(ValueError, match=r'do not show .* pass convention="mmg"'):
            tg.ModuleMap.from_arrays(*arrays)


def test_cuts_that_show_no_convention_need_a_name_or_a_version(uproot):
    tg.write_module_map("mmg.triplets.root", cases.ours(without_deta("mmg")))
    assert tg.read_module_map("mmg").convention == "mmg"
    with pytest.raises(ValueError, match='the map is in the convention "mmg"'):
        tg.read_module_map("mmg.triplets.root", convention="acorn")
    for name in ("acorn.triplets.root", "acorn.txt"):
        tg.write_module_map(name, cases.ours(without_deta("acorn")))
        with pytest.raises(ValueError, match=f"{name}: the map's cuts do not show"):
            tg.read_module_map(name)
        cases.assert_same_map(tg.read_module_map(name, convention="acorn"), without_deta("acorn"))


@pytest.mark.parametrize("name", ["mmg.triplets", "mmg.doublets", "acorn.triplets"])
def test_the_root_files_are_laid_out_as_the_peers_need_them(uproot, data, name):
    convention = name.partition(".")[0]
    module_map = tg.read_module_map(data / f"module-map/{convention}.txt")
    tg.write_module_map(f"{convention}.triplets.root", module_map)
    with uproot.open(f"{name}.root") as ours, uproot.open(data / f"module-map/{name}.root") as peer:
        assert ours.classnames() == peer.classnames()
        (tree,) = peer.keys()
        assert ours[tree].typenames() == peer[tree].typenames()
        found, expected = (file[tree].arrays(library="np") for file in (ours, peer))
    for branch, values in expected.items():
        if values.dtype == np.float64:  # The peer's file has the nine digits of the text.
            values = values.astype(np.float32)
        np.testing.assert_array_equal(found[branch], values, branch)


def test_a_damaged_root_file_is_refused(uproot):
    tg.write_module_map("map.triplets.root", cases.ours(some_rows()))
    raw = Path("map.triplets.root").read_bytes()
    with pytest.raises(ValueError, match="has the doublets of a map"):
        tg.read_module_map("map.doublets.root")
    for size in (0, 3, 50, 1000, len(raw) // 2):
        with pytest.raises(ValueError, match=r"cut\.root: the ROOT file is damaged"):
            tg.read_module_map(saved("cut.root", raw[:size]))
    with uproot.open("map.triplets.root") as file:
        branches = file["TreeModuleTriplet"].arrays(library="np")
    for change, cause in [
        ({"Module2": branches["Module2"] / 1}, "Module2 must hold one integer"),
        ({"z0min_23": None}, "has no branch z0min_23"),
        ({"detamax_12": np.full(51, np.nan)}, "triplet 0: .*deta_12 is NaN"),
    ]:
        changed = {name: v for name, v in (branches | change).items() if v is not None}
        with uproot.recreate("changed.root") as file:
            file.mktree("TreeModuleTriplet", {n: v.dtype for n, v in changed.items()}).extend(
                changed
            )
        with pytest.raises(ValueError, match=f"changed.root: .*{cause}"):
            tg.read_module_map("changed.root")


def test_a_changed_bit_is_noticed_where_root_has_no_checksum(uproot):
    tg.write_module_map("map.triplets.root", cases.ours(some_rows()))
    raw = bytearray(Path("map.triplets.root").read_bytes())
    # So few numbers do not shrink, so they are stored as they are.
    raw[raw.index(some_rows().high[:, 9].astype(">f4").tobytes()) + 3] ^= 1
    with pytest.raises(ValueError, match="do not match the checksum"):
        tg.read_module_map(saved("map.triplets.root", bytes(raw)))


def test_a_failed_write_leaves_the_old_files(uproot):
    saved("map.triplets.root", "old")
    Path("map.doublets.root").mkdir()
    with pytest.raises(FileExistsError):
        tg.write_module_map("map.triplets.root", cases.ours(some_rows()))
    assert Path("map.triplets.root").read_text() == "old"
    assert len(list(Path().iterdir())) == 2
