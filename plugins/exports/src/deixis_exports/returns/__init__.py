"""The way back for what annotators did to a `coco` or an `elan` export."""
