"""Write each country's own picture of a class, as pictures/CC/ID.png in the model folder.

The service shows these pictures, so that a user sees a sign in the design of their country.
"""

import shutil
from pathlib import Path

from signsight.catalogue import GERMANY
from signsight.model.folder import PICTURES
from signsight_train.classifier.pictures import class_pictures, write_pictures
from signsight_train.datasets.drawings import Drawing
from signsight_train.datasets.training_data import TrainingData
from signsight_train.networks.parent import ParentModel


def write_national_pictures(
    drawings: list[Drawing], parent: ParentModel | None, folder: Path
) -> None:
    """Write the class pictures of each country and sign system, and copy the parent model's.

    Germany gets no folder, because its designs are the classes' default pictures.
    """
    for country in {each.country for each in drawings} - {GERMANY}:
        own = TrainingData([], drawings=[each for each in drawings if each.country == country])
        write_pictures(class_pictures(own), folder / PICTURES / country)
    if parent:
        for file in (parent.folder.path / PICTURES).glob("*/*.png"):
            if int(file.stem) < parent.class_count:
                (folder / PICTURES / file.parent.name).mkdir(exist_ok=True)
                shutil.copyfile(file, folder / PICTURES / file.parent.name / file.name)
