"""Pass on the credit and terms of every model whose weights go into another."""

import shutil
from collections.abc import Iterable
from pathlib import Path

from signsight.model.folder import CARD

_STEM = Path(CARD).stem


def pass_on_cards(parents: Iterable[Path], folder: Path) -> list[str]:
    """Copy their cards, and those that they inherited. Gives the names of all such in `folder`."""
    for parent in parents:
        for card in parent.glob(f"{_STEM}*.md"):
            name = f"{_STEM}.{parent.resolve().name}.md" if card.name == CARD else card.name
            shutil.copyfile(card, folder / name)
    return sorted(card.name for card in folder.glob(f"{_STEM}.*.md"))
