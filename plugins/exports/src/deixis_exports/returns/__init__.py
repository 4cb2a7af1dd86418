"""The way back for the boxes that annotators drew on a `coco` export."""
