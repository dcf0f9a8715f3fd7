"""Carry a drive on from one clip to the next, with no memory but a string that the client keeps.

`state` encodes and checks that string. `identity` gives a sign that two clips see one id, and
`handover` moves the clock, the lens and the signs into a state and out of it.
"""
