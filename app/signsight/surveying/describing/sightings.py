"""A sighting is one pass of one sign: what it shows, where it stands and how well it was seen.

A sign's place in the inventory is averaged over all passes, so it holds the GPS drift between them.
The limit in force needs the place relative to the camera's own path, which a sighting keeps.
"""

from collections.abc import Mapping
from dataclasses import dataclass

from signsight.catalogue import SignClass, meaning_of
from signsight.surveying.ingest.drive import Drive
from signsight.surveying.inventory.sign import Sign
from signsight.surveying.placing.landmarks import Landmark, Location
from signsight.surveying.tracking.observations import Observation, searched_width

# A sighting counts as close if its best view has this clarity. That is a whole box of about 20
# pixels, below which a speed may be misread and a supplementary plate may be missed.
_MIN_CLOSE_CLARITY = 200
# A sighting's evidence sums up this many of its best views, which are as many as OCR reads.
_EVIDENCE_VIEWS = 4
# A sighting (one pass of one sign) keeps the probabilities of at most this many sign meanings. That
# bounds the size of the `state` string, which carries sightings on to the next clip.
_MAX_MEANINGS = 3


@dataclass(frozen=True, eq=False)
class Sighting:
    """One track of a sign.

    Attributes:
        sign: The sign as the survey describes it.
        is_listed: Whether a survey lists the sign. If not, `sign` has just its likeliest class.
        time: When the best view was taken, in seconds since 1970, or None without a clock.
        location: Where this track places the sign, if it does.
        meanings: The probabilities of the likeliest meanings, by their keys.
        clarity: How well the best view shows the sign. See `clarity_of`.
        evidence: The sum of the clarity of the few best views.
        index: The sign's index among this survey's signs, if it is one of them.
        drive: The drive that saw it, or None for a sighting of an earlier clip.
    """

    sign: Sign
    is_listed: bool
    time: float | None
    location: Location | None
    meanings: dict[str, float]
    clarity: float
    evidence: float
    index: int | None = None
    drive: Drive | None = None

    @classmethod
    def of(
        cls, track: Landmark, sign: Sign, index: int | None, classes: Mapping[int, SignClass]
    ) -> "Sighting":
        """Summarize one of a sign's tracks. `classes` are the model's classes by id."""
        best = sorted(track.observations, key=clarity_of, reverse=True)[:_EVIDENCE_VIEWS]
        likeliest = sorted(track.probabilities.items(), key=lambda each: -each[1])[:_MAX_MEANINGS]
        drive = best[0].drive
        return cls(
            sign=sign,
            index=index,
            is_listed=index is not None,
            drive=drive,
            time=float(drive.times[best[0].number]) if drive.span else None,
            location=track.location,
            meanings={
                meaning.key: probability
                for class_id, probability in likeliest
                if (meaning := meaning_of(classes[class_id]))
            },
            clarity=clarity_of(best[0]),
            evidence=sum(map(clarity_of, best)),
        )

    @property
    def is_close(self) -> bool:
        """Whether some view shows the sign large enough to trust its speed and its plates."""
        return self.clarity >= _MIN_CLOSE_CLARITY

    @property
    def rank(self) -> tuple[bool, bool, int, float]:
        """A sort key by which the most reliable of a sign's sightings is the greatest.

        Of two close sightings, the one that has read more plates wins, since a plate may be missed
        but is not read where there is none.
        """
        read_plates = sum(bool(plate.meaning or plate.text) for plate in self.sign.plates)
        return self.is_listed, self.is_close, read_plates, self.evidence


def clarity_of(observation: Observation) -> float:
    """Score how well a view shows its sign: its size in searched pixels over that size's error.

    So a large box scores high, unless the frame's edge cuts it off.
    """
    drive = observation.drive
    pixels = observation.detection.box.size * searched_width(drive) / drive.width
    return pixels / observation.size_error
