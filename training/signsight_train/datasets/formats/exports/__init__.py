"""Read photos with bounding boxes as labelling tools export them: YOLO, COCO and Pascal VOC."""
