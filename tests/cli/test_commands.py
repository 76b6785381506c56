import io
import json
from pathlib import Path

import pandas as pd
import pytest
import typer

import arcwise as aw
from arcwise.cli.main import app
from arcwise.cli.output import printable

NAMES = list(typer.main.get_command(app).commands)


@pytest.fixture
def asia(command):
    assert command("example", "asia", "-n", 2000).status == 0
    assert command("example", "asia", "-o", "true.bif").status == 0


@pytest.mark.parametrize("name", NAMES)
def test_help_gives_an_example(command, name):
    assert f"arcwise {name} " in command(name, "--help").out.partition("Example")[2]


def test_version(command):
    assert command("--version").out == f"arcwise {aw.__version__}\n"


def test_learn_shows_and_saves_what_the_library_learns(command, asia):
    done = command("learn", "asia.csv", "-o", "model.json")
    assert (done.status, aw.read_network("model.json")) == (0, aw.learn("asia.csv"))
    assert "8 variables" in done.out
    assert "Saved as model.json" in done.err


def test_learn_obeys_knowledge(command, asia):
    done = command("learn", "asia.csv", "--require", "xray->asia", "--max-parents", 1, "--json")
    arcs = json.loads(done.out)["arcs"]
    assert {"parent": "xray", "child": "asia", "undecided": False} in arcs
    assert len({arc["child"] for arc in arcs}) == len(arcs)


def test_learn_cuts_numbers_as_told(command):
    command("example", "breast-cancer")
    options = ["--only", "mean_radius,mean_area,diagnosis", "--cuts", "mean_area=500,900", "--json"]
    done = command("learn", "breast-cancer.csv", *options, "--discretise", "mdl", "--target", "diagnosis")
    assert json.loads(done.out)["variables"]["mean_area"] == ["<=500", "(500, 900]", ">900"]


def test_sample_gives_the_same_rows_as_csv_json_and_a_file(command, asia):
    line = ["sample", "true.bif", "-n", 20, "--seed", 4]
    command(*line, "-o", "rows.csv")
    assert command(*line).out == Path("rows.csv").read_text()
    assert json.loads(command(*line, "--json").out) == pd.read_csv("rows.csv").to_dict("records")


def test_describe_lists_each_column(command):
    Path("t.csv").write_text("dose,pain,day,blank\n1.5,None,2024-01-01,\n,Mild,2024-01-02,\n2.5,Mild,,\n")
    assert "Mild 2, None 1" in command("describe", "t.csv").out
    found = json.loads(command("describe", "t.csv", "--json").out)
    assert [(each["kind"], each["gaps"]) for each in found["columns"]] == [
        ("number", 1),
        ("label", 0),
        ("date", 1),
        ("label", 3),
    ]


def test_example_does_not_replace_a_file_unasked(command):
    Path("asia.csv").write_text("mine")
    assert (command("example", "asia").status, Path("asia.csv").read_text()) == (2, "mine")


def test_convert_keeps_networks_and_tables(command, asia):
    assert (
        command("convert", "true.bif", "true.json.gz").status == command("convert", "asia.csv", "a.parquet").status == 0
    )
    assert aw.read_network("true.json.gz") == aw.example_network("asia")
    pd.testing.assert_frame_equal(aw.read_table("a.parquet"), aw.read_table("asia.csv"))


def test_study_gives_a_table_json_csv_and_a_plot(command, asia):
    line = [
        "study",
        "asia",
        "true.bif",
        "--rows",
        "50,100",
        "--methods",
        "hc",
        "--scores",
        "bic,bdeu(ess=10)",
        "--repeats",
        2,
    ]
    cells = json.loads(command(*line, "--json", "-o", "study.csv").out)
    assert [cells[-1][key] for key in ("network", "rows", "method", "score")] == ["true", 100, "hc", "bdeu(ess=10)"]
    pd.testing.assert_frame_equal(pd.read_csv("study.csv"), pd.DataFrame(cells))
    shown = command(*line, "-o", "study.json", "--plot", "study.png").out
    assert f"{cells[0]['shd_mean']:.1f} ({cells[0]['shd_sd']:.1f})" in shown
    assert len(json.loads(Path("study.json").read_text())) == 8
    assert Path("study.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("learn missing.csv -o old.json", "missing.csv"),
        ("learn empty.csv -o old.json", "empty"),
        ("learn ragged.csv -o old.json", "ine 3"),
        ("learn twice.csv -o old.json", '"a"'),
        ("learn asia.csv -o old.json --method hill", '"hill"'),
        ("learn asia.csv -o old.json --require smoke->lnug", 'Did you mean "lung"'),
        ("learn asia.csv -o old.json --require smoke->lung --require lung->smoke", "cycle"),
        ("learn asia.csv -o old.json --require smoke", "PARENT->CHILD"),
        ("learn asia.csv -o old.json --discretise mdl", '--target "COLUMN"'),
        ("learn asia.csv -o old.json --cuts smoke=1", "smoke"),
        ("learn asia.csv -o old.json --kind smoke=colour", "colour"),
        ("learn asia.csv -o old.json --seed -1", "seed"),
        ("learn asia.csv -o nowhere/model.json", "no folder"),
        ("learn asia.csv -o old.csv", "must end in"),
        ("learn . -o old.json", "."),
        ("sample old.json -o old.csv", "old.json"),
        ("sample true.bif -n -1 -o old.csv", "-1"),
        ("sample true.bif -n 99999999999 -o old.csv", "limit"),
        ("sample true.bif -o old.json", "must end in"),
        ("describe true.bif", "true.bif"),
        ("example mars -o old.csv", "asia"),
        ("example asia -n 5 -o old.json", "--rows"),
        ("convert true.bif old.csv", "as a network"),
        ("convert asia.csv old.json", "as a network"),
        ("convert old.csv old.csv", "also the input"),
        ("convert true.bif old.json --sheet 1", "do not apply"),
        ("study asia --rows 1,000 -o old.csv", "1,000"),
        ("study asia --rows 100 --plot old.csv", ".png"),
        ("study asia --measure f1", "--plot"),
        ("study asia -o study.doc", "must end in"),
    ],
)
def test_bad_input_gets_one_message_and_harms_no_file(command, asia, line, cause):
    files = {
        "empty.csv": "",
        "ragged.csv": "a,b\n1,2\n1,2,3\n3,4\n",
        "twice.csv": "a,a\n1,2\n",
        "old.json": "old",
        "old.csv": "old",
    }
    for name, text in files.items():
        Path(name).write_text(text)
    before = {path: path.read_bytes() for path in Path().iterdir()}
    done = command(*line.split())
    assert (done.status, done.out, done.err.count("Error: ")) == (2, "", 1)
    assert cause in done.err.splitlines()[-1]
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.parametrize("line", ["lern", "learn", "sample m.json -n many", "describe t.csv --jsno"])
def test_a_mistyped_line_gets_its_usage(command, line):
    done = command(*line.split())
    assert (done.status, done.err.startswith("Usage:")) == (2, True)


def test_control_characters_are_spelled_out():
    assert printable("a\x1b[0m\n") == r"a\x1b[0m\n"


def test_a_terminal_without_unicode_gets_escapes(command, monkeypatch):
    Path("t.csv").write_text("δ,b\nx,y\nx,z\n", encoding="utf-8")
    monkeypatch.setattr("sys.stdout", screen := io.TextIOWrapper(io.BytesIO(), "ascii"))
    assert command("describe", "t.csv").status == 0
    assert rb"\u03b4" in screen.buffer.getvalue()


@pytest.mark.parametrize(
    ("table", "target", "evidence"),
    [
        ("sachs/sachs_observational.csv", "pmek", "praf=200"),
        ("spambase.csv", "spam", "word_freq_free=1.5"),
        ("weka/credit-g.arff", "class", "checking_status=<0"),
    ],
)
def test_a_real_table_is_learned_and_then_questioned(command, shared_data, table, target, evidence):
    assert command("learn", shared_data / "tables" / table, "-o", "model.json").status == 0
    before, after = (
        json.loads(command("query", "model.json", target, "--json", *given).out)[target]
        for given in ([], ["--given", evidence])
    )
    assert sum(after.values()) == pytest.approx(1)
    assert max(abs(after[state] - before[state]) for state in after) > 0.1
