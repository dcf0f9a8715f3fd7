"""The process's surroundings: onnxruntime sessions, cores, threads, memory and packaged files."""
