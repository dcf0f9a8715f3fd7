"""The `signsight` command line, with its subcommands `predict`, `survey` and `serve`.

Each subcommand declares its options in a module of its own name. For `predict`, `predict_files`
runs the job, `predict_worker` handles the pictures, and `worker_pool` holds the processes.
"""
