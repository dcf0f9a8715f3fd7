"""Derive the speed limit in force along a drive from the signs that the survey found.

`course` lays the drives end to end, and `turns` finds where the vehicle changed roads. `roadside`
picks the signs that face it on its own road, and `orders` reads them with their plates. Each such
event changes the `situation`, which `evaluation` turns into a limit for one vehicle at one time.
`stretches` walks along the course and does all this in turn.
"""
