"""How the process runs: onnxruntime sessions, cores, threads, memory and packaged files."""
