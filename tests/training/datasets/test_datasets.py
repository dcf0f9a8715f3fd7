import io
import os
import pickle
import tarfile
import unicodedata
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from signsight_train.commands.workspace import dataset_fingerprint
from signsight_train.datasets.dataset import Sample, split
from signsight_train.datasets.formats.table import files_with_labels, read_labels
from signsight_train.datasets.layouts import read_dataset, read_datasets, read_negatives
from signsight_train.errors import TrainingError
from signsight_train.skips import noting_skips


def names(dataset):
    return [each.name for each in dataset.classes]


def test_numbered_folders_keep_their_order_and_strays_change_nothing(tmp_path, write):
    for name in ("10/a.PNG", "2/a.JPG", "2/deeper/b.png", "1/a.png", "__MACOSX/1/a.png"):
        write(tmp_path / name)
    (tmp_path / "empty").mkdir()
    for stray in (".DS_Store", "2/Thumbs.db", "2/._a.JPG", "readme.md", "labels.csv", "1/bad.png"):
        (tmp_path / stray).write_text("stray")
    with noting_skips() as skipped:
        dataset = read_dataset(tmp_path)
    assert names(dataset) == ["1", "2", "10"]
    assert [sample.label for sample in dataset.train] == [0, 1, 1, 2]
    assert [Path(each.file).name for each in skipped] == ["labels.csv", "bad.png"]


def test_classes_may_be_called_train_and_test(tmp_path, write):
    for name in ("train", "test", "tram"):
        write(tmp_path / name / "a.png")
    assert names(read_dataset(tmp_path)) == ["test", "train", "tram"]


def test_a_test_part_that_lacks_a_class_keeps_its_labels(tmp_path, write):
    for name in ("Train/a", "Train/b", "Train/c", "TEST/C"):
        write(tmp_path / "wrapper" / name / "x.png")
    assert [case.label for case in read_dataset(tmp_path).test] == [2]


def test_43_numbered_folders_with_other_file_names_are_not_gtsrb(tmp_path, write):
    for label in range(43):
        write(tmp_path / str(label) / "photo.png")
    dataset = read_dataset(tmp_path)
    assert (dataset.classes[14].stvo_code, names(dataset)[14]) == (None, "14")


@pytest.mark.parametrize(
    ("train", "test", "table", "text"),
    [
        (
            "GTSRB/Final_Training/Images/{label:05}/{track:05}_00000.ppm",
            "GTSRB/Final_Test/Images/00000.ppm",
            "GT-final_test.csv",
            "Filename;Width;ClassId\n00000.ppm;48;16\n",
        ),
        (
            "Train/{label}/{label:05}_{track:05}_00000.png",
            "Test/00000.png",
            "Test.csv",
            "Width,ClassId,Path\n48,16,Test/00000.png\n",
        ),
    ],
    ids=["official", "kaggle"],
)
def test_gtsrb_gets_its_names_tracks_and_test_labels(tmp_path, write, train, test, table, text):
    for label in range(43):
        for track in (0, 23):
            write(tmp_path / train.format(label=label, track=track))
    write(tmp_path / test)
    (tmp_path / table).write_text(text)
    (tmp_path / test).with_name("GT-final_test.csv").write_text(
        "Filename;Width\n00000.ppm;48\n" if table == "Test.csv" else text
    )
    dataset = read_dataset(tmp_path)
    assert names(dataset)[14] == "Stop"
    assert [sample.group for sample in dataset.train if sample.label == 13] == [
        "13/00000",
        "13/00023",
    ]
    assert [sample.group for sample in dataset.train if sample.label == 14] == ["14/00000"]
    assert [case.label for case in dataset.test] == [16]


@pytest.mark.parametrize("protocol", [2, 4, 5])
def test_udacity_pickles_are_read(tmp_path, protocol):
    content = {"features": np.zeros((43, 32, 32, 3), np.uint8), "labels": np.arange(43, dtype="u1")}
    for name in ("train.p", "valid.p", "test.p"):
        (tmp_path / name).write_bytes(pickle.dumps(content, protocol))
    for path in (tmp_path, tmp_path / "train.p"):
        dataset = read_dataset(path)
        assert names(dataset)[14] == "Stop"
        assert len(dataset.train) == len(dataset.validation) == len(dataset.test) == 43


def test_a_pickle_cannot_run_code(tmp_path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    (tmp_path / "train.p").write_bytes(pickle.dumps({"features": Trap()}))
    with pytest.raises(TrainingError, match="only arrays are read"):
        read_dataset(tmp_path)
    assert not (tmp_path / "ran").exists()


def test_a_pickle_cannot_hold_an_array_of_objects(tmp_path):
    (tmp_path / "train.p").write_bytes(pickle.dumps({"features": np.array([None])}))
    with pytest.raises(TrainingError, match="array of objects"):
        read_dataset(tmp_path)


def test_the_cifar_archive_is_read_by_colour_plane(tmp_path):
    red = np.zeros((2, 3072), np.uint8)
    red[:, :1024] = 255
    part = {"data": red, "fine_labels": [1, 0]}
    parts = {"meta": {"fine_label_names": ["apple", "bear"]}, "train": part, "test": part}
    with tarfile.open(tmp_path / "cifar-100-python.tar.gz", "w:gz") as archive:
        for name, content in parts.items():
            member, data = tarfile.TarInfo(f"cifar-100-python/{name}"), pickle.dumps(content, 2)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    dataset = read_dataset(tmp_path / "cifar-100-python.tar.gz")
    assert names(dataset) == ["apple", "bear"]
    assert (dataset.train[0].pixels[5, 5].tolist(), dataset.train[0].label) == ([255, 0, 0], 1)
    assert len(read_negatives(tmp_path)) == 2


@pytest.mark.parametrize(
    "text",
    [
        "file,class_id\na.png,3\nb.png,-1\n",
        "\ufeffFile;Class ID\r\nA.PNG;3\r\n;\r\n\r\nb.png;-1,0\r\n",
        'My labels\n\n"ClassId"\t"Path"\n"3.0"\t"Test\\a.png"\n-1\tb.png',
        'file,class_id,note\n"a.png" , "3" ,"two\nlines" \nb.png,-1,5" wide',
        "sep=;\n;file ; class_id;;\n; a.png ; 3\n;b.png;-1",
    ],
)
def test_a_csv_that_a_spreadsheet_saved_again_reads_the_same(tmp_path, write, text):
    (tmp_path / "labels.csv").write_bytes(text.encode())
    expected = [(write(tmp_path / "a.png"), 3), (write(tmp_path / "b.png"), -1)]
    assert files_with_labels(tmp_path, tmp_path / "labels.csv") == expected


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("file,class_id\na.png,stop", "line 2.*'stop'"),
        ("file,class_id\na.png,1\na.png,2", "line 3.*two classes"),
        ("a.png,1", "needs a header"),
        ('file,class_id,note\na.png,1,"bent\nb.png,2,', "line 2.*quotation mark"),
        ('file,class_id,note\na.png,1,"bent\nb.png,2,"old"', "line 2.*quotation mark"),
    ],
)
def test_an_ambiguous_csv_names_its_fault(tmp_path, text, cause):
    (tmp_path / "labels.csv").write_text(text)
    with pytest.raises(TrainingError, match=cause):
        read_labels(tmp_path / "labels.csv")


def samples_of(entries):
    """Build samples from (number that determines the pixels, label, group) triples."""
    return [
        Sample(np.random.default_rng(number).integers(0, 256, (12, 12, 3), np.uint8), label, group)
        for number, label, group in entries
    ]


def test_a_track_is_never_on_both_sides_of_the_split():
    frames = [(frame, frame // 300, str(frame // 30)) for frame in range(600)]
    train, validation = split(samples_of([*frames, (600, 2, "alone")]), 0.2, True, seed=0)
    assert len(validation) == 120
    assert not {each.group for each in train} & {each.group for each in validation}
    assert 2 in {each.label for each in train}


def test_the_crops_of_one_photo_stay_together_across_classes():
    crops = [(number, number % 7, str(number // 3)) for number in range(600)]
    train, validation = split(samples_of(crops), 0.2, True, seed=0)
    assert not {each.group for each in train} & {each.group for each in validation}
    assert {each.label for each in validation} == set(range(7))
    assert 100 <= len(validation) <= 160


def test_repeated_data_is_merged_by_class_name(tmp_path, write):
    for name in ("new/Stop", "new/bus", "old/ahead", "old/stop"):
        write(tmp_path / name / "a.png")
    dataset = read_datasets([tmp_path / "new", tmp_path / "old"])
    assert [(each.class_id, each.name) for each in dataset.classes] == [
        (0, "bus"),
        (1, "Stop"),
        (2, "ahead"),
    ]
    assert [sample.label for sample in dataset.train] == [0, 1, 2, 1]


def test_a_folder_named_by_a_code_joins_the_class_of_that_code(tmp_path, write):
    for label in range(43):
        write(tmp_path / f"gtsrb/{label}/00000_00000.png")
    for name in ("274-30", "14"):
        write(tmp_path / "mine" / name / "a.png")
    dataset = read_datasets([tmp_path / "gtsrb", tmp_path / "mine"])
    assert [sample.label for sample in dataset.train[43:]] == [43, 1]


def test_links_are_followed_unicode_forms_are_one_class_and_damage_is_none(tmp_path, write):
    for form in ("NFC", "NFD"):
        write(tmp_path / "data" / unicodedata.normalize(form, "Fußgänger") / f"{form}.png")
    write(tmp_path / "data/stop/a.png")
    (tmp_path / "data/stop/more").symlink_to(write(tmp_path / "elsewhere/b.png").parent)
    write(tmp_path / "data/damaged/a.png").write_text("no picture")
    dataset = read_dataset(tmp_path / "data")
    assert names(dataset) == ["Fußgänger", "stop"]
    assert [sample.label for sample in dataset.train] == [0, 0, 1, 1]


def test_copies_under_other_names_sizes_and_formats_stay_on_one_side(tmp_path, write):
    for number in range(20):
        first = write(tmp_path / str(number % 2) / f"{number}.png", (96, 96))
        with Image.open(first) as picture:
            picture.save(first.with_name(f"{number} copy.png"))
            picture.resize((72, 72)).save(first.with_name(f"{number} small.jpg"), quality=90)
    parts = split(read_dataset(tmp_path).train, 0.3, True, seed=0)
    train, validation = ({Path(each.name).stem.split()[0] for each in part} for part in parts)
    assert (len(train), len(validation), train & validation) == (14, 6, set())


def test_a_validation_picture_that_is_also_in_training_is_not_validated_on(tmp_path, write):
    copied = write(tmp_path / "train/a/1.png").read_bytes()
    write(tmp_path / "train/b/1.png")
    write(tmp_path / "valid/a/copy.png").write_bytes(copied)
    own = write(tmp_path / "valid/a/own.png")
    assert [each.name for each in read_datasets([tmp_path]).validation] == [str(own)]


def test_training_refuses_a_label_table_that_contradicts_the_folders(tmp_path, write):
    for name in ("1/a.png", "1/b.png", "2/c.png"):
        write(tmp_path / name)
    (tmp_path / "labels.csv").write_text("file,class_id\n1/a.png,7\n1/b.png,8\n2/c.png,8")
    with pytest.raises(TrainingError, match="otherwise than their folders"):
        read_dataset(tmp_path)


def test_the_tracks_after_udacitys_short_one_stay_whole(tmp_path):
    lengths = {(label, 0): 30 for label in range(33)} | {(33, 0): 30, (33, 1): 29, (33, 2): 30}
    lengths |= {(42, 0): 30, (42, 1): 30}
    labels, tracks = np.repeat(list(lengths), list(lengths.values()), axis=0).T
    features = np.broadcast_to(tracks[:, None, None, None] * 80, (len(labels), 8, 8, 3))
    content = {"features": features.astype(np.uint8), "labels": labels}
    (tmp_path / "train.p").write_bytes(pickle.dumps(content))
    sizes = Counter(sample.group for sample in read_dataset(tmp_path).train)
    assert list(sizes.values()) == list(lengths.values())


def test_a_changed_test_picture_keeps_compare_from_reusing_old_scores(tmp_path, write):
    for name in ("train/a/1.png", "train/b/1.png", "test/a/1.png"):
        write(tmp_path / name)
    before = dataset_fingerprint(read_datasets([tmp_path]))
    assert dataset_fingerprint(read_datasets([tmp_path])) == before
    write(tmp_path / "test/a/1.png")
    assert dataset_fingerprint(read_datasets([tmp_path])) != before
