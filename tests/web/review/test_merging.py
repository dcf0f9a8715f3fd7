"""Tabs, loaded files and undo combine without losing or doubling a decision."""

import json
import random
from dataclasses import dataclass, field

import pytest
from playwright.sync_api import expect

from tests.programs import output_of
from tests.survey.inventory.street import face, found, place, rows, survey
from tests.web.review.reviewer import STREET

STEPS = 80
SURVEYED = (1, 2)  # Few signs, so that the edits often meet.
CLASSES = ("stop", "yield", "no_entry", "roundabout")

# Each sign as {name: fields}. An added sign is named by its longitude, which no edit here changes.
SHOWN = """({ review }) => [...review.signs.values()].filter((sign) => sign.review).map((sign) => ({
    id: sign.id, name: sign.views ? sign.id : sign.longitude, meaning: sign.meaning,
    latitude: sign.latitude, direction: sign.direction ?? null, temporary: sign.temporary,
    rejected: sign.review === "rejected", plates: sign.plates.map((plate) => plate.text).sort(),
}))"""
EDIT = """async (actions, [id, kind, value, longitude]) => {
    const { review } = await import("state/review.js");
    const { classes } = await import("state/survey.js");
    const choice = classes.DE.find(({ meaning }) => meaning === (kind === "add" ? "stop" : value));
    const sign = review.signs.get(id);
    if (kind === "add") actions.add(choice, { latitude: value, longitude });
    else if (kind === "meaning") actions.correct(id, { face: choice });
    else if (kind === "plate") actions.editPlate(id, sign.plates.length, { text: value });
    else if (kind === "rejected") (value ? actions.reject : actions.confirm)(id);
    else if (kind === "latitude")
        actions.correct(id, { place: { latitude: value, longitude: sign.longitude } });
    else actions.correct(id, { [kind]: value });
}"""


@dataclass(frozen=True)
class Event:
    """A decision about one field of a sign, or with `undoes` the undoing of another event."""

    number: int
    sign: float | None = None
    kind: str | None = None
    value: object = None
    undoes: "Event | None" = None


@dataclass
class Load:
    events: set[Event]
    stands: bool = True


@dataclass
class Profile:
    """What one browser should know: its tabs' own events, and those of the loads that stand."""

    own: set[Event] = field(default_factory=set)
    loads: list[Load] = field(default_factory=list)

    @property
    def events(self):
        return self.own.union(*(load.events for load in self.loads if load.stands))


def expected(events, starts):
    """For each field, the last decision that was not undone. Every added plate is there once."""
    undone, signs = set(), {}
    for event in sorted(events, key=lambda each: -each.number):
        if event.undoes and event not in undone:
            undone.add(event.undoes)
    for event in sorted(events - undone, key=lambda each: each.number):
        if event.sign is not None:
            sign = signs.setdefault(event.sign, starts[event.sign] | {"plates": []})
            if event.kind == "plate":
                sign["plates"] = sorted([*sign["plates"], event.value])
            elif event.kind != "add":
                sign[event.kind] = event.value
    return signs


def start(meaning, latitude, direction):
    fields = {"meaning": meaning, "latitude": latitude, "direction": direction}
    return fields | {"temporary": False, "rejected": False}


class Tab:
    """A page, with the model of what it should show."""

    def __init__(self, reviewer, profile, starts):
        self.reviewer, self.profile, self.starts = reviewer, profile, starts
        self.stacks = {"Undo": [], "Redo": []}

    def check(self):
        """Wait for the other tab's edits, compare, and return each shown sign's id by its name."""
        count = len(self.profile.events)
        self.reviewer.page.wait_for_function("(count) => logLength() === count", arg=count)
        shown = self.reviewer.call("state/review.js", SHOWN)
        ids = {sign["name"]: sign.pop("id") for sign in shown}
        assert len(ids) == len(set(ids.values())) == len(shown)
        signs = {sign.pop("name"): sign for sign in shown}
        assert signs == expected(self.profile.events, self.starts)
        return ids

    def edit(self, number, chance):
        ids = {id_: id_ for id_ in SURVEYED} | self.check()
        latitude = place(chance.randrange(400))["latitude"]
        values = {
            "add": latitude,
            "latitude": latitude,
            "meaning": chance.choice(CLASSES),
            "direction": chance.randrange(360),
            "temporary": chance.random() < 0.5,
            "rejected": chance.random() < 0.5,
            "plate": f"plate {number}",
        }
        kind = chance.choice([*values, "add", "plate", "plate", "plate"])
        name = chance.choice([*SURVEYED, *ids])
        if kind == "add":
            name = place(0, 10 + number)["longitude"]
            self.starts[name] = start("stop", latitude, None)
        self.reviewer.call("state/actions.js", EDIT, [ids.get(name), kind, values[kind], name])
        self.profile.own.add(event := Event(number, name, kind, values[kind]))
        self._did(event)

    def load(self, file, events):
        self.check()
        self.reviewer.merges(file)
        if new := events - self.profile.events:
            self.profile.loads.append(Load(new))
            self._did(self.profile.loads[-1])

    def press(self, button, number):
        if not self.stacks[button]:
            return
        self.reviewer.keys("Control+z" if button == "Undo" else "Control+y")
        if isinstance(step := self.stacks[button].pop(), Load):
            step.stands = not step.stands
        else:
            self.profile.own.add(step := Event(number, undoes=step))
        self.stacks["Redo" if button == "Undo" else "Undo"].append(step)

    def save(self, file):
        self.check()
        with self.reviewer.page.expect_download() as download:
            self.reviewer.keys("Control+s")
        download.value.save_as(file)
        return file, self.profile.events

    def _did(self, step):
        self.stacks = {"Undo": [*self.stacks["Undo"], step], "Redo": []}


@pytest.mark.parametrize(("seed", "browsers"), [(0, 1), (1, 1), (2, 2), (3, 2)])
def test_random_edits_saves_loads_and_undos_in_two_tabs_lose_and_double_nothing(
    open_review, out, seed, browsers
):
    chance, profiles = random.Random(seed), [Profile() for _ in range(browsers)]
    starts = {
        id_: start(STREET[id_ - 1].meaning, STREET[id_ - 1].latitude, 180) for id_ in SURVEYED
    }
    tabs, files = [], []
    for index in range(2):
        reviewer = open_review(out, afresh=index < browsers)
        reviewer.call("edits/log.js", "(log) => { logLength = () => log.readLog().shared.length }")
        tabs.append(Tab(reviewer, profiles[index % browsers], starts))
    for number in range(STEPS):
        tab = chance.choice(tabs)
        (action,) = chance.choices(["edit", "Undo", "Redo", "save", "load"], [8, 4, 2, 2, 3])
        if action == "edit":
            tab.edit(number, chance)
        elif action == "save" or (action == "load" and not files):
            files.append(tab.save(out / f"{number}.geojson"))
        elif action == "load":
            tab.load(*chance.choice(files))
        else:
            tab.press(action, number)
        tab.check()
    last = [tab.save(out / f"last-{index}.geojson") for index, tab in enumerate(tabs)]
    for tab, other in zip(tabs, reversed(last), strict=True):
        tab.load(*other)
    first, second = (rows(tab.save(out / "merged.geojson")[0]) for tab in tabs)
    assert first == second
    tabs[0].reviewer.page.close()
    assert open_review(out).save(out / "reopened.geojson") == first


def add(reviewer, words):
    reviewer.page.get_by_role("listbox").focus()
    reviewer.keys("a", "Enter")
    reviewer.choose(words)


def added(saved):
    return {id_: sign["meaning"] for id_, sign in saved.items() if not sign["views"]}


@pytest.mark.parametrize("second_class", ["roundabout", "stop"])
def test_two_reviewers_who_each_add_a_sign_both_keep_it(open_review, out, stvo, second_class):
    one, other = open_review(out), open_review(out, afresh=True)
    add(one, "Stop")
    add(other, second_class)
    one.save(out / "one.geojson")
    assert other.merges(out / "one.geojson") == "Loaded 1 decision from one.geojson."
    saved = other.save(file := out / "both.geojson")
    assert added(saved) == {11: "stop", 12: second_class}
    assert "id: Integer (" in output_of("ogrinfo", "-al", "-so", file)
    signs = survey([*STREET, found("bus_stop", 400)], stvo, out.parent / "next", file)
    assert sorted(sign.id for sign in signs) == list(range(1, 14))


def test_loading_an_older_file_of_ones_own_changes_nothing(reviewer, out):
    add(reviewer, "Stop")
    reviewer.save(out / "older.geojson")
    reviewer.keys("c")
    reviewer.choose("Yield")
    before = reviewer.save(out / "newer.geojson")
    for _ in range(2):
        assert "Loaded 0 decisions" in reviewer.merges(out / "older.geojson")
    assert reviewer.save(out / "after.geojson") == before
    assert added(before) == {11: "yield"}


def test_undo_in_one_tab_keeps_the_other_tabs_correction(reviewer, open_review, out):
    other = open_review(out)
    reviewer.click("Right, next")
    other.sees("1 of 10 reviewed")
    other.enter("Figure", "3.8")
    reviewer.click("Undo")
    expect(reviewer.detail.get_by_role("heading")).to_have_text("Height limit: 3.8 m")
    assert reviewer.save(out / "saved.geojson")[4]["review"] == "corrected"


def test_opposite_merges_by_two_reviewers_leave_one_sign(open_review, out):
    one, other = open_review(out), open_review(out, afresh=True)
    one.call("state/actions.js", "({ merge }) => merge(6, 7)")
    other.call("state/actions.js", "({ merge }) => merge(7, 6)")
    one.save(out / "one.geojson")
    other.merges(out / "one.geojson")
    saved = other.save(out / "both.geojson")
    assert [(saved[id_]["review"], saved[id_].get("merged_into")) for id_ in (6, 7)] == [
        ("confirmed", None),
        ("rejected", 6),
    ]


def test_two_reviewers_who_name_one_plate_or_add_the_same_get_it_once(open_review, out):
    one, other = open_review(out), open_review(out, afresh=True)
    for reviewer, words in ((one, "mornings"), (other, "evenings")):
        edits = """({ editPlate }, text) => {
            editPlate(5, 0, { text });
            editPlate(1, 0, { text: "both" });
        }"""
        reviewer.call("state/actions.js", edits, words)
    one.save(out / "one.geojson")
    other.merges(out / "one.geojson")
    saved = other.save(out / "both.geojson")
    assert (saved[5]["plates"], saved[1]["plates"]) == ([{"text": "evenings"}], [{"text": "both"}])


def test_an_undo_holds_though_a_new_survey_has_copied_the_decision(
    reviewer, open_review, out, stvo
):
    reviewer.select(1)
    reviewer.click("Reject")
    add(reviewer, "Roundabout")
    reviewer.save(out / "signs-corrected.geojson")
    reviewer.keys("Control+z", "Control+z")
    assert sum(bool(sign.review) for sign in survey(STREET, stvo, out)) == 2
    open_review(out).sees("10 signs · 3 to check · 0 of 10 reviewed")


def test_a_confirmed_sign_keeps_its_figure_and_is_doubted_for_a_further_plate(
    open_review, stvo, tmp_path
):
    survey([found(face("height_limit", value=3.8, unit="m"), 50)], stvo, tmp_path)
    open_review(tmp_path).click("Right, next")
    survey([found("height_limit", 52, plates=[face(None)])], stvo, tmp_path)
    sign = open_review(tmp_path).save(tmp_path / "saved.geojson")[1]
    assert (sign["value"], sign["reason"]) == (3.8, "a further plate was seen")


def test_a_file_of_another_place_is_refused(reviewer, open_review, out, stvo):
    survey([found("stop", 5000)], stvo, out.parent / "elsewhere")
    other = open_review(out.parent / "elsewhere")
    add(other, "Yield")
    other.save(out / "elsewhere.geojson")
    assert "no sign in common" in reviewer.merges(out / "elsewhere.geojson")
    reviewer.sees("0 of 10 reviewed")


def test_a_file_that_other_programs_have_touched_is_loaded_or_reported(reviewer, open_review, out):
    reviewer.click("Reject")
    add(reviewer, "Yield")
    saved = reviewer.save(file := out / "saved.geojson")
    content = json.loads(file.read_bytes())
    output_of("ogr2ogr", "-noNativeData", out / "gdal.geojson", file)
    assert "edits" not in json.loads((out / "gdal.geojson").read_bytes())
    other = open_review(out, afresh=True)
    assert "Loaded 2 decisions" in other.merges(out / "gdal.geojson")
    assert "Loaded 0 decisions" in reviewer.merges(out / "gdal.geojson")
    assert added(other.save(out / "again.geojson")) == added(saved)
    content["features"][0]["geometry"]["coordinates"][0] += 1e-4
    content["edits"].append({"id": "x", "at": "2030-01-01T00:00:00.000Z", "changes": [{"sign": 7}]})
    file.write_text(json.dumps(content))
    message = reviewer.merges(file)
    assert "1 damaged edit" in message
    assert "Another program has changed" in message
