"""A few lines for each picture, to be read in a terminal."""

from signsight.cli.formats.writer import Writer
from signsight.cli.predictor import Record
from signsight.model.results.schema import Prediction, SignOrPlate
from signsight.model.tasks import Predict
from signsight.text.escaping import printable
from signsight.text.wording import what_it_says


class Table(Writer):
    def write(self, record: Record) -> None:
        moment = "" if record.seconds is None else f" at {record.seconds:.3f} s"
        lines = [record.file + moment]
        signs = [sign for sign in record.signs if sign["sign_found"] or sign["recognized"]]
        if not signs:
            lines.append(f"  error: {record.error}" if record.error else "  no sign found")
        for sign in signs:
            lines += _lines(sign, "  ", runners_up=isinstance(self.task, Predict))
            for plate in sign.get("plates", []):
                lines += _lines(plate, "    with a plate, ", runners_up=False)
            if "rule" in sign and (sign["plates"] or what_it_says(sign) or not sign["complete"]):
                lines.append(f"    rule: {sign['rule']}")
        print("\n".join(map(printable, lines)))


def _lines(sign: SignOrPlate, start: str, runners_up: bool) -> list[str]:
    place = start + "{width} x {height} at {x}, {y}".format(**sign["box"])
    says = f", says {words}" if (words := what_it_says(sign)) else ""
    if not sign["recognized"]:
        return [f"{place}: not recognized{says}"]
    best, *others = sign["predictions"]
    german = f" / {best['name_de']}" if "name_de" in best else ""
    return [
        f"{place}: recognized{says}",
        _line(best) + german,
        *map(_line, others if runners_up else []),
    ]


def _line(prediction: Prediction) -> str:
    code = f" [{prediction['code']}]" if "code" in prediction else ""
    return "  {probability:7.1%} {class_id:3}  {name}".format(**prediction) + code
