"""Keep pictures from production for retraining: a sample of doubtful signs, and clients' feedback.

`sampler` picks the doubtful signs, `folder` stores each `example` within a quota, and `labelling`
prepares them for CVAT and Label Studio.
"""
