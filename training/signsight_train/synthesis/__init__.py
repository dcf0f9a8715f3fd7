"""Synthetic training images and augmentation.

`designs` redraws official sign designs, and `decoys` draws objects that resemble signs. Both become
`sprites`, which `stock` prepares once for a run. `shots` pastes a sprite onto one of the
`backgrounds`, and then applies occlusions (`wear`) and photometric effects (`camera`).
"""
