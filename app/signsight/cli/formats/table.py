"""The `table` format, which is the default: a few lines for each picture, for a person to read."""

import sys

from signsight.cli.formats.writer import Writer
from signsight.cli.predict_worker import Record
from signsight.model.results.schema import Prediction, Result, SignOrPlate, SignWithPlates
from signsight.model.tasks import Predict
from signsight.runtime.shipped import WORLD
from signsight.text.escaping import printable
from signsight.text.wording import what_it_says


class Table(Writer):
    """Prints each picture's name, followed by indented lines for its signs and their plates."""

    _has_hint = False

    def write(self, record: Record) -> None:
        """Print a picture's signs, with a sign's rule where that adds something to its name."""
        moment = "" if record.seconds is None else f" at {record.seconds:.3f} s"
        countries = {sign["country"] for sign in record.signs if "country" in sign}
        is_from_gps = countries and self.task.model.any_country and not self.task.keywords.country
        lines = [record.file + moment + (f", taken in {countries.pop()}" if is_from_gps else "")]
        signs = [sign for sign in record.signs if sign["sign_found"] or sign["recognized"]]
        if not signs:
            lines.append(f"  error: {record.error}" if record.error else "  no sign found")
        for sign in signs:
            lines += _pole_lines(sign, runners_up=isinstance(self.task, Predict))
        print("\n".join(map(printable, lines)))
        self._has_hint |= any("hint" in sign for sign in signs)

    def finish(self) -> None:
        """Say once which options may name the signs that the default model does not know."""
        if self._has_hint:
            print(
                f"Some signs are unknown to {self.task.model.name}. Try --model {WORLD}, "
                "with --country or --location for your own place.",
                file=sys.stderr,
            )


def _pole_lines(sign: Result, runners_up: bool) -> list[str]:
    """Return the lines for a sign, its plates, the signs that it shows, and what it lays down."""
    lines = _sign_lines(sign, "  ", runners_up) + _plate_lines(sign, "    ")
    for shown in sign.get("contains", []):
        lines += _sign_lines(shown, "    showing a sign, ") + _plate_lines(shown, "      ")
    if sign["recognized"] and (description := sign["predictions"][0].get("description")):
        lines.append(f"    {description}")
    if "rule" in sign and (sign["plates"] or what_it_says(sign) or not sign["complete"]):
        lines.append(f"    rule: {sign['rule']}")
    return lines


def _plate_lines(sign: SignWithPlates, indent: str) -> list[str]:
    plates = sign.get("plates", [])
    return [line for plate in plates for line in _sign_lines(plate, f"{indent}with a plate, ")]


def _sign_lines(sign: SignOrPlate, prefix: str, runners_up: bool = False) -> list[str]:
    """Return the lines for a sign or plate: its box and reading, then its class if recognized."""
    place = prefix + "{width} x {height} at {x}, {y}".format(**sign["box"])
    says = f", says {words}" if (words := what_it_says(sign)) else ""
    if not sign["recognized"]:
        return [f"{place}: not recognized{says}"]
    best, *others = sign["predictions"]
    german = f" / {best['name_de']}" if "name_de" in best and "description" not in best else ""
    return [
        f"{place}: recognized{says}",
        _prediction_line(best) + german,
        *map(_prediction_line, others if runners_up else []),
    ]


def _prediction_line(prediction: Prediction) -> str:
    """Return a line with one class's probability, id, name and national code."""
    code = f" [{prediction['code']}]" if "code" in prediction else ""
    return "  {probability:7.1%} {class_id:3}  {name}".format(**prediction) + code
