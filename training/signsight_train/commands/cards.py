"""Copy the model cards of parent models into a new model folder.

A model that holds another model's weights must pass on that model's credits and licence terms.
"""

import shutil
from collections.abc import Iterable
from pathlib import Path

from signsight.model.folder import CARD

_CARD_STEM = Path(CARD).stem


def copy_parent_cards(parents: Iterable[Path], folder: Path) -> list[str]:
    """Copy each parent's model card, and the cards that it inherited, into `folder`.

    Returns:
        The file names of all inherited cards in `folder`, such as MODEL_CARD.stvo.md.
    """
    for parent in parents:
        for card in parent.glob(f"{_CARD_STEM}*.md"):
            name = f"{_CARD_STEM}.{parent.resolve().name}.md" if card.name == CARD else card.name
            shutil.copyfile(card, folder / name)
    return sorted(card.name for card in folder.glob(f"{_CARD_STEM}.*.md"))
