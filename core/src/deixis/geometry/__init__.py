"""Cameras, depth and joints, for any device and without its SDK.

Lengths are in mm. In a camera's frame +X is right, +Y down and +Z forward, and pixel (0, 0) is the
centre of the top left pixel. Joints lie in the frame of their device's depth camera, so they
appear in its colour image at `camera.project(camera.from_depth_frame(joints_mm))`.
"""

from deixis.geometry.camera import Camera
from deixis.geometry.depth import Point, point_at_pixel, point_in_box
from deixis.geometry.depth_files import depth_values, read_depth, read_rgbd
from deixis.geometry.depth_units import depth_unit_mm
from deixis.geometry.intrinsics import intrinsics_beside, read_intrinsics, same_shape
from deixis.geometry.joints import PARENTS, Joint, Layout
from deixis.geometry.transforms import NoTransform, Transform, TransformTree

__all__ = [
    "PARENTS",
    "Camera",
    "Joint",
    "Layout",
    "NoTransform",
    "Point",
    "Transform",
    "TransformTree",
    "depth_unit_mm",
    "depth_values",
    "intrinsics_beside",
    "point_at_pixel",
    "point_in_box",
    "read_depth",
    "read_intrinsics",
    "read_rgbd",
    "same_shape",
]
