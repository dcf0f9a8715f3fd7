"""Keep pictures from production for retraining: a sample of doubtful signs, and clients' feedback.

A draft is the crop of a sign that the model gave a low probability, with the model's unconfirmed
answer as its label. Feedback is a whole picture with the class that a client says is right.

`sampler` picks the doubtful signs, `folder` stores each `example` within a quota, and `labelling`
prepares them for CVAT and Label Studio.
"""
