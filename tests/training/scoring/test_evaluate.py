import codecs
import csv
import json
import shutil
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

import signsight
from signsight.catalogue import classes_of
from signsight_train.commands.evaluate import Evaluation, evaluate
from signsight_train.errors import TrainingError
from signsight_train.scoring.cases import labelled_cases
from signsight_train.scoring.selection import PartChoice, Selection
from tests.support import STOP, YIELD, crop, encoded, model_copy, photo, run, serving

CATALOGUE = classes_of("DE")


@pytest.fixture(autouse=True)
def few_generated_pictures(monkeypatch):
    monkeypatch.setattr("signsight_train.scoring.cases._SYNTHETIC_NEGATIVE_COUNT", 4)


@pytest.fixture
def scores(model, tmp_path):
    """Return a function that runs `evaluate` and gives the content of its metrics.json."""

    def scores(*data, model=model, **options):
        evaluate(model, Evaluation(list(data), **options), tmp_path / "out")
        return json.loads((tmp_path / "out/metrics.json").read_bytes())

    return scores


def signs(root, kinds):
    for name, kind in kinds.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(encoded(crop(kind)))
    return root


def mistakes(tmp_path):
    return list(csv.DictReader((tmp_path / "out/mistakes.csv").read_text("utf-8-sig").splitlines()))


def test_a_label_table_wins_over_the_folders_that_its_files_lie_in(tmp_path, scores):
    data = signs(tmp_path / "set", {"1/a.png": "stop", "2/a.png": "yield"})
    (data / "labels.csv").write_text(f"file,class_id\n1/a.png,{STOP}\n2\\a.png,{YIELD}")
    assert scores(data)["sets"]["set"]["accuracy"] == 1
    (data / "labels.csv").write_text(f"file,class_id\na.png,{STOP}")
    with pytest.raises(TrainingError, match="Name it with its folder"):
        scores(data)


def test_folders_may_be_named_by_name_code_or_id(tmp_path):
    for layout in (("stop", "Yield"), ("206", "205"), ("00014", "13")):
        data = signs(tmp_path / layout[0], {f"{name}/a.png": "stop" for name in layout})
        labels = {
            case.source.parent.name: case.label for case in labelled_cases(data, CATALOGUE)[0]
        }
        assert labels == dict(zip(layout, (STOP, YIELD), strict=True))


def test_minus_one_beside_gtsrbs_ids_allows_the_rest_of_the_catalogue(tmp_path):
    data = signs(tmp_path, {"a.png": "stop", "b.png": "stop"})
    (data / "labels.csv").write_text("file,class_id\na.png,-1\nb.png,14")
    assert labelled_cases(data, CATALOGUE)[0][0].answers == (-1, *range(43, len(CATALOGUE)))
    (data / "labels.csv").write_text("file,class_id\na.png,-1\nb.png,100")
    assert labelled_cases(data, CATALOGUE)[0][0].answers == (-1,)


def test_gtsign_is_scored_by_code_with_main_signs_apart(test_data, scores, tmp_path, stvo):
    shutil.unpack_archive(test_data / "gtsign-test-sample.zip", tmp_path / "gtsign")
    for folder in (tmp_path / "gtsign").iterdir():
        for file in sorted(folder.iterdir())[1:]:
            file.unlink()
    cases = {
        c.source.parent.name: c for c in labelled_cases(tmp_path / "gtsign", CATALOGUE[:43])[0]
    }
    assert set(cases["037"].answers) == {33, 34, 35}
    assert set(cases["091"].answers) == {-1}
    assert set(cases["039"].answers) == {36, 37, -1}
    figures = scores(tmp_path / "gtsign", model=stvo)["sets"]["gtsign"]
    assert 50 < figures["main_signs"]["pictures"] < figures["pictures"] == len(cases)
    assert (tmp_path / "out/report.html").stat().st_size < 1_500_000


def test_the_figures_say_when_they_may_be_of_training_pictures(tmp_path, scores):
    data = signs(tmp_path / "set", {"train/Stop/a.png": "stop", "train/Yield/a.png": "yield"})
    assert "training pictures" in scores(data)["sets"]["set"]["about"]
    signs(data, {"valid/Stop/a.png": "stop"})
    figures = scores(data)["sets"]["set"]
    assert (figures["pictures"], figures["about"][:19]) == (1, "The validation part")


def test_sets_keep_their_names_and_skips_are_listed(tmp_path, scores, write):
    folders = [
        signs(tmp_path / n, {"a.png": "stop", "b.png": "stop"}) for n in ("generated", "p.24")
    ]
    for folder in folders:
        (folder / "labels.csv").write_text("file,class_id\na.png,14\nb.png,14\ngone.png,14")
    (folders[0] / "b.png").write_text("damaged")
    negatives = [write(tmp_path / name / "a.png").parent for name in ("coco", "cifar")]
    metrics = scores(*folders, negatives=negatives)
    assert list(metrics["sets"]) == ["generated", "p.24", "coco", "cifar", "generated (2)"]
    assert [metrics["sets"][name]["pictures"] for name in ("generated", "p.24")] == [1, 2]
    files = ["generated/gone.png", "generated/b.png", "p.24/gone.png"]
    assert [each["file"] for each in metrics["skipped"]] == files
    assert all(file in (tmp_path / "out/report.html").read_text() for file in files)


def test_every_mistake_is_in_the_report_and_in_a_csv_that_stays_text(tmp_path, scores):
    data = signs(tmp_path / "=set", {f"Yield/{number}.png": "stop" for number in range(15)})
    scores(Path(shutil.make_archive(data, "zip", data)))
    rows, report = mistakes(tmp_path), (tmp_path / "out/report.html").read_text()
    assert {row["file"] for row in rows} == {f"'=set.zip/Yield/{n}.png" for n in range(15)}
    assert {(row["true_class"], row["answer"]) for row in rows} == {("Yield", "Stop")}
    assert all(row["file"][1:] in report for row in rows)
    assert report.count("The network's input") == 12
    assert (tmp_path / "out/mistakes.csv").read_bytes().startswith(codecs.BOM_UTF8)
    assert "Lowest recall: Yield 0% of 15." in report


def test_a_part_some_classes_or_a_sample_can_be_chosen(tmp_path):
    kinds = {
        f"{part}/{name}/{n}.png": "stop"
        for part in ("train", "test")
        for name in ("Stop", "241-30", "241-31")
        for n in "ab"
    }
    data = signs(tmp_path, kinds)

    def chosen(**options):
        return labelled_cases(data, CATALOGUE, Selection(**options))[0]

    assert {case.source.parts[-3] for case in chosen()} == {"test"}
    assert len(chosen(part=PartChoice.ALL, only=["241"])) == 8
    assert {case.label for case in chosen(only=["206"])} == {STOP}
    with pytest.raises(TrainingError, match="no class of that name"):
        chosen(only=["Yield"])
    with pytest.raises(TrainingError, match="no validation part"):
        chosen(part=PartChoice.VALIDATION)
    first, second = (Selection(sample=4).sample_of(chosen(), "") for _ in "12")
    assert (len(first[0]), first[1], first) == (4, " A sample of 4 of 6.", second)


def test_a_countrys_codes_come_from_a_table_or_from_the_folders_names(tmp_path):
    classes = classes_of("DE", "BE")

    def meanings_by_folder(root, codes=None):
        cases, _ = labelled_cases(root, classes, country="BE", codes=codes)
        return {
            case.source.parent.name: {classes[n].meaning for n in case.answers if n >= 0}
            for case in cases
        }

    numbered = signs(tmp_path / "numbered", {f"0000{n}/a.png": "stop" for n in range(3)})
    (tmp_path / "codes.csv").write_text("folder;codes\n0;B5|B5_M1\n1;c43\n2;X99")
    by_table = meanings_by_folder(numbered, tmp_path / "codes.csv")
    assert (by_table["00000"], by_table["00002"]) == ({"stop"}, set())
    assert by_table["00001"] > {"speed_limit_30", "speed_limit_70"}
    named = signs(tmp_path / "named", {"B5/a.png": "stop", "Yield/a.png": "yield"})
    assert meanings_by_folder(named) == {"B5": {"stop"}, "Yield": {"yield"}}
    with pytest.raises(TrainingError, match="no row for the folders B5, Yield"):
        meanings_by_folder(named, tmp_path / "codes.csv")


def test_photos_without_signs_are_searched_as_scenes_too(tmp_path, scores, write):
    write(tmp_path / "photos/crop.png")
    write(tmp_path / "photos/empty.png", (200, 150))
    photo().save(tmp_path / "photos/mislabelled.jpg")
    figures = scores(negatives=[tmp_path / "photos"])["sets"]["negatives_detect"]
    assert [figures[key] for key in ("photos", "with_box", "with_name")] == [2, 0.5, 0.5]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"country": "BE"}, "gtsrb has no country BE. It has: DE"),
        ({"codes": Path("codes.csv")}, "--codes needs"),
        ({"pictures": Path("crops")}, "the folder for --readings"),
    ],
)
def test_an_option_that_would_go_unused_is_refused(tmp_path, scores, options, cause):
    with pytest.raises(TrainingError, match=cause):
        scores(tmp_path, **options)


def test_a_choice_that_the_data_does_not_offer_is_refused(tmp_path, scores):
    data = signs(tmp_path / "set", {"a.png": "stop"})
    (data / "labels.csv").write_text("file,class_id\na.png,14")
    with pytest.raises(TrainingError, match="no test part"):
        scores(data, selection=Selection(PartChoice.TEST))
    with pytest.raises(TrainingError, match="--codes is for class folders"):
        scores(data, country="DE", codes=tmp_path / "codes.csv")
    with pytest.raises(TrainingError, match="--part and --only choose from --data"):
        scores(negatives=[data], selection=Selection(only=["Stop"]))


def test_a_report_names_no_folder_of_this_machine(tmp_path, scores, monkeypatch):
    data = signs(tmp_path / "set", {"a.png": "stop"})
    (data / "data.yaml").write_text("names: [Yield]")
    (data / "a.txt").write_text("0 0.5 0.5 0.8 0.8")
    scores(data / "data.yaml")
    assert {row["file"] for row in mistakes(tmp_path)} == {"set/a.png"}
    monkeypatch.chdir(tmp_path)
    scores(*(signs(Path(name), {"Yield/a.png": "stop"}) for name in ("x/new", "x/newer/x/new2")))
    assert {row["file"] for row in mistakes(tmp_path)} == {"new/Yield/a.png", "new2/Yield/a.png"}


def test_a_proxys_own_refusal_skips_the_picture(tmp_path, scores, model):
    class Proxy(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps(served).encode())

        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            self.send_error(413)  # The body is HTML, as when nginx refuses a large upload.

    data, served = signs(tmp_path / "set", {"Stop/a.png": "stop"}), {"version": model.version}
    with HTTPServer(("127.0.0.1", 0), Proxy) as proxy:
        threading.Thread(target=proxy.serve_forever, args=[0.05], daemon=True).start()
        url = f"http://127.0.0.1:{proxy.server_port}"
        with pytest.raises(TrainingError, match="no readable picture in set"):
            scores(data, url=url)
        served = {"status": "another service"}
        with pytest.raises(TrainingError, match="No SignSight server answers"):
            scores(data, url=url)
        proxy.shutdown()


def test_the_api_key_is_sent_as_the_server_reads_it(tmp_path, scores, stvo, monkeypatch):
    # A secret that was read from a file often ends in a newline.
    monkeypatch.setenv("SIGNSIGHT_API_KEY", "schlüssel\n")
    data = signs(tmp_path / "set", {"Stop/a.png": "stop"})
    with serving("--model-dir", signsight.load().folder.path) as server:
        assert scores(data, url=server.url)["sets"]["set"]["accuracy"] == 1
        with pytest.raises(TrainingError, match=r"no model `stvo`\. Choose from gtsrb"):
            scores(data, url=server.url, model=stvo)


def test_an_export_is_scored_alike_here_and_over_http(tmp_path, scores):
    (tmp_path / "set").mkdir()
    (tmp_path / "set/classes.txt").write_text("Yield\n206")
    for name, label in (("right", 1), ("wrong", 0)):
        photo().save(tmp_path / f"set/{name}.jpg")
        (tmp_path / f"set/{name}.txt").write_text(f"{label} 0.725 0.35 0.25 0.3333")
    folder = model_copy(tmp_path / "second", name="second")
    with serving("--model-dir", signsight.load().folder.path, "--model-dir", folder) as server:
        served = scores(tmp_path / "set", url=server.url, model=signsight.load(folder))
    figures = scores(tmp_path / "set")["sets"]["set"]
    assert figures == served["sets"]["set"]
    assert (figures["recall"], figures["precision"]) == (0.5, 0.5)
    assert {(row["file"], row["mistake"]) for row in mistakes(tmp_path)} == {
        ("set/wrong.jpg", "missed box"),
        ("set/wrong.jpg", "false box"),
    }


def test_in_partly_labelled_photos_a_sign_without_a_box_is_no_false_box(tmp_path, scores):
    (data := tmp_path / "set").mkdir()
    (data / "classes.txt").write_text("Stop")
    for name, label in (("boxed", "0 0.725 0.35 0.25 0.3333"), ("unboxed", "")):
        photo().save(data / f"{name}.jpg")
        (data / f"{name}.txt").write_text(label)
    assert scores(data)["sets"]["set"]["precision"] == 0.5
    figures = scores(data, partly_labelled=True)["sets"]["set"]
    assert (figures["recall"], figures["precision"]) == (1, 1)


def test_a_category_without_any_box_is_not_counted_against_the_model(tmp_path, scores, model):
    """The street photo shows a stop sign that has no box. The close-up has a yield sign's box."""
    (data := tmp_path / "set").mkdir()
    photo().save(data / "street.jpg")
    crop("yield", 300).save(data / "close.jpg")
    box = list(model.detect(data / "close.jpg")[0].box)
    categories = [{"id": each.class_id, "name": each.name} for each in model.classes]

    def write_part(part, file, boxes):
        annotations = [{"image_id": 1, "category_id": n, "bbox": box} for n in boxes]
        images = [{"id": 1, "file_name": file}]
        table = {"categories": categories, "images": images, "annotations": annotations}
        (data / f"{part}.json").write_text(json.dumps(table))

    write_part("test_close", "close.jpg", [YIELD])
    write_part("test_street", "street.jpg", [])
    figures = scores(data)["sets"]["set"]
    assert (figures["scenes"], figures["recall"], figures["precision"]) == (2, 1, 1)
    assert "not counted" in figures["about"]

    # One box in any part shows that stop signs were annotated, so the detection is then false.
    crop("stop", 300).save(data / "other.jpg")
    write_part("train", "other.jpg", [STOP])
    assert scores(data)["sets"]["set"]["precision"] == 0.5


def test_gtsdb_counts_false_positives_of_all_its_classes(tmp_path, scores):
    (data := tmp_path / "set").mkdir()
    photo().save(data / "00600.jpg")
    (data / "gt.txt").write_text(f"00600.jpg;10;10;50;50;{YIELD}")
    scores(data)
    assert ("false box", "Stop") in {(row["mistake"], row["answer"]) for row in mistakes(tmp_path)}


@pytest.mark.parametrize("damaged", ["set.zip", "model/metrics.json"])
def test_a_damaged_file_gives_one_line(tmp_path, damaged):
    shutil.make_archive(tmp_path / "set", "zip", signs(tmp_path / "set", {"Stop/a.png": "stop"}))
    options = ["--model", model_copy(tmp_path / "model"), "--data", tmp_path / "set.zip"]
    (tmp_path / damaged).write_bytes((tmp_path / damaged).read_bytes()[:300])
    outcome = run("signsight-train", "evaluate", *options, "--out", tmp_path / "out")
    assert (outcome.returncode, outcome.stderr.count("\n")) == (1, 1)
    assert f"{damaged} is damaged" in outcome.stderr
