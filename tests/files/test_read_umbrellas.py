"""Lists of umbrella windows, and the mistakes that are easy to make with them."""

import math
from pathlib import Path

import numpy as np
import pytest

from driftgp import InputError, ModelWarning, read_umbrellas

KT, SPRING = 2.5, 300.0  # per radian squared
PER_DEGREE = SPRING * math.radians(1) ** 2
CENTRES = np.arange(-180.0, 180, 30)
FILES = [f"windows/run{k}.dat" for k in range(len(CENTRES))]


@pytest.fixture(autouse=True)
def windows(tmp_path, monkeypatch):
    """On a flat circle, in files without a heading."""
    monkeypatch.chdir(tmp_path)
    Path("windows").mkdir()
    noise = np.random.default_rng(0).normal(0, math.sqrt(KT / PER_DEGREE), (len(CENTRES), 200))
    for file, x in zip(FILES, (CENTRES[:, None] + noise + 180) % 360 - 180, strict=True):
        np.savetxt(file, np.column_stack([0.5 * np.arange(200), x]), "%.4f")
    Path("centres").write_text("".join(f"{centre} {SPRING}\n" for centre in CENTRES))


def assert_matched(found):
    assert [Path(each.source).name for each in found] == [Path(file).name for file in FILES]
    assert [each.force.centre for each in found] == list(CENTRES)
    for each in found:
        assert each.force.spring == pytest.approx(PER_DEGREE / KT)
        assert (each.period, each.dt, each.x.shape) == (360, 0.5, (200,))


def test_a_list_names_files_beside_itself():
    lines = [f"run{k}.dat\t{c} {PER_DEGREE} 10 300  # note" for k, c in enumerate(CENTRES)]
    Path("windows/meta").write_text("\r\n".join(["# file centre spring", "", *lines]))
    assert_matched(read_umbrellas("windows/meta", kT=KT, period=360))


@pytest.mark.parametrize(
    ("heading", "line", "encoding"),
    [
        ("file,centre,spring", "{},{},{}", "utf-8-sig"),
        ("Windows,,\n,,", '"{}","{}","{}"', "utf-8"),
        ("", "{}, {}, {}", "utf-8"),
        ("file;centre;spring", "{};{};{}", "utf-8"),
        ("file centre spring", "{} {}\t{}\t10", "utf-8"),
        ("", "{}\t{}\t{}", "utf-16"),
    ],
)
def test_a_list_is_read_as_people_save_it(heading, line, encoding):
    lines = [line.format(file, centre, SPRING) for file, centre in zip(FILES, CENTRES, strict=True)]
    Path("meta").write_text("\n".join([heading, *lines]), encoding)
    assert_matched(read_umbrellas("meta", kT=KT, per_radian=True))


@pytest.mark.parametrize("line", ['"{}" {} {}', "{}\t{}\t{}", "{};{};{}"])
def test_names_may_hold_spaces_and_numbers_commas(line):
    Path("windows").rename("my windows")
    numbers = [f"{number}".replace(".", ",").replace("-", "−") for number in (*CENTRES, SPRING)]
    lines = [line.format(f"my {file}", numbers[k], numbers[-1]) for k, file in enumerate(FILES)]
    Path("meta").write_text("\n".join(lines), "utf-8")
    assert_matched(read_umbrellas("meta", kT=KT, per_radian=True))


def test_bare_centres_find_their_files_in_a_shell_s_order():
    assert sorted(FILES) != FILES
    assert_matched(read_umbrellas("centres", sorted(FILES), kT=KT, per_radian=True))


def test_an_order_that_matches_is_kept():
    Path("centres").write_text("".join(f"{centre} {SPRING}\n" for centre in CENTRES[::-1]))
    assert_matched(read_umbrellas("centres", FILES[::-1], kT=KT, per_radian=True)[::-1])


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"kT": KT / 4.184, "per_radian": True}, "times the variance"),
        ({"kT": KT * math.degrees(1) ** 2}, "give `period=`"),
    ],
)
def test_doubts_are_told(options, words):
    with pytest.warns(ModelWarning, match=words):
        assert words in read_umbrellas("centres", FILES, **options)[0].warnings[0]


def test_files_that_match_in_no_order_are_told():
    files = [*FILES[:0:-1], Path(FILES[0]).rename("windows/run6b.dat")]
    with pytest.warns(ModelWarning, match="far from their centres"):
        read_umbrellas("centres", files, kT=KT, per_radian=True)


@pytest.mark.parametrize(
    ("text", "files", "options", "words"),
    [
        (None, FILES, {"period": 360}, "set `per_radian=`"),
        (None, FILES, {"period": 2 * math.pi, "per_radian": True}, "radians too"),
        (None, FILES, {"kT": None}, "need `kT=`"),
        (None, FILES[1:], {}, "12 centres and springs but names no files.*not 11"),
        (None, [FILES[1], *FILES[1:]], {}, "given for two windows"),
        (f"{FILES[0]} 0 1", FILES, {}, "names its own files"),
        (f"{FILES[0]} 0 1\n{FILES[1]} 1", None, {}, "line 2 must hold a file, a centre and a"),
        ("0 -1", FILES[:1], {}, "not negative"),
        ("absent 0 1", None, {}, "absent: No such file"),
        ("# nothing", None, {}, "lists no windows"),
    ],
)
def test_mistakes_are_refused(text, files, options, words):
    if text:
        Path("centres").write_text(text)
    with pytest.raises(InputError, match=words):
        read_umbrellas("centres", files, **{"kT": KT} | options)


def test_the_windows_of_valine(real_data):
    folder = real_data / "valine_umbrella"
    found = read_umbrellas(folder / "centers.dat", folder.glob("*.xvg"), kT=2.494, per_radian=True)
    assert [Path(each.source).name for each in found] == [f"prod{k}_dihed.xvg" for k in range(26)]
