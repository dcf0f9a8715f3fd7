"""Turn a survey's input files into drives: sequences of frames with a time and a GPS pose.

Before the scan, `inputs`, `clips` and `mounting` find the files and inspect them.
After it, `video_drives` and `photo_drives` group the frames, and `georeference` aligns each group
with its GPS track by the clock check in `sync`.
"""
