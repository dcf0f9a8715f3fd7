"""Run the library's survey for POST /survey, in a child process of the worker.

The upload goes into files without a name (`spool`). The worker starts and watches a `process`,
which runs `child`, and the two exchange `messages`. A decoder that crashes or hangs therefore costs
only its own request, and an idle worker holds none of the survey's memory.
"""
