"""Write each country's own picture of a class, as pictures/CC/ID.png in the model folder.

The service shows these pictures, so that a user sees a sign in the design of their country.
"""

import shutil
from pathlib import Path

from PIL import Image

from signsight.catalogue import GERMANY, systems
from signsight.model.folder import PICTURES
from signsight_train.classifier.pictures import class_pictures
from signsight_train.datasets.drawings import Drawing
from signsight_train.datasets.training_data import TrainingData
from signsight_train.networks.parent import ParentModel

# Number of palette colours in the PNG thumbnail that shows a class in one country's design. It is
# enough for a sign's few colours, and makes the file far smaller.
_PALETTE_COLOURS = 64


def write_national_pictures(
    drawings: list[Drawing], parent: ParentModel | None, folder: Path
) -> None:
    """Write the class pictures of each country in `drawings`, and copy the parent model's.

    Germany gets no folder, because its designs are the classes' default pictures. Nor does a sign
    system, which is no country.
    """
    for country in {each.country for each in drawings} - {GERMANY, *systems()}:
        own = TrainingData([], drawings=[each for each in drawings if each.country == country])
        (folder / PICTURES / country).mkdir()
        for label, rgba in class_pictures(own).items():
            picture = Image.fromarray(rgba).quantize(_PALETTE_COLOURS)
            picture.save(folder / PICTURES / country / f"{label}.png", optimize=True)
    if parent and parent.keeps_classes:
        for national in (parent.folder.path / PICTURES).glob("*/"):
            shutil.copytree(national, folder / PICTURES / national.name, dirs_exist_ok=True)
