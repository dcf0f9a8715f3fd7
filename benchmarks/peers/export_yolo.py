"""python export_yolo.py FOLDER HEIGHT WIDTH writes FOLDER/yolo.onnx, for pictures of that size.

The network is the smallest YOLO26, with random weights. It needs no non-maximum suppression, so its
time does not depend on what it finds.
"""

import os
import sys
from pathlib import Path

folder, height, width = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
# Ultralytics must neither call out nor write into the user's home.
os.environ |= {"YOLO_OFFLINE": "1", "YOLO_AUTOINSTALL": "0", "YOLO_CONFIG_DIR": folder}
os.chdir(folder)

from ultralytics import YOLO  # noqa: E402

yolo = YOLO("yolo26n.yaml")
exported = yolo.export(format="onnx", imgsz=(height, width), nms=False, simplify=False)
Path(exported).replace("yolo.onnx")
