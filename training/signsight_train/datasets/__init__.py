"""Read labelled pictures from the layouts that people keep them in, and split them for training.

`layouts` detects a path's layout and calls its reader in `formats`, `exports` or `public`. Every
reader returns a `Dataset` of crops, or `Scenes` of photos with bounding boxes.
"""
