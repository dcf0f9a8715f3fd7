"""Cut out the inputs of the classifier and the refiner for each candidate box.

They depend on the picture and the box alone, so a box gets the same result whether the locator
proposed it or a client sent it.
"""

from collections.abc import Sequence

from signsight.model.networks.locator import Patch
from signsight.model.networks.preprocess import Preprocessing
from signsight.model.stages.candidates import Candidates

# A sign's box is grown by this factor for the classifier, whose training crops have 10% to spare on
# each side.
MARGIN = 1.2
# A sign's box is grown by each of these factors, and the classifier's results for the crops are
# averaged. In a single crop, a shift of half a pixel can turn a 5 into a 6.
MARGINS = (MARGIN, 0.9 * MARGIN, 1.1 * MARGIN)


def crop(
    batch: Candidates, preprocessing: Preprocessing, margins: Sequence[float] = MARGINS
) -> None:
    """Fill in the batch's `views` and `patches`. A whole picture has one view, with no margin."""
    detail = 2 * preprocessing.size
    for row, (picture, box) in enumerate(zip(batch.pictures, batch.boxes, strict=True)):
        batch.first_views.append(len(batch.views))
        if box == picture.bounds:
            batch.views.append(preprocessing.view(picture.whole(detail)))
        else:
            parts = (preprocessing.frame(box.grown(each)) for each in margins)
            batch.views += [preprocessing.view(picture.crop(part, detail)) for part in parts]
        if batch.is_located[row] or not batch.is_crop[row]:
            batch.patches[row] = Patch.cut(picture, box)
