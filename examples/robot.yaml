# Answers on a ROS 2 robot that has a RealSense and audio_capture. See docs/how-to/ros-live.md.
#
#   ros2 launch realsense2_camera rs_launch.py align_depth.enable:=true
#   deixis live examples/robot.yaml
record:
  sensors:
    robot:
      use: ros2
      topics:
        - /camera/camera/color/image_raw
        - /camera/camera/aligned_depth_to_color/image_raw
        - /audio/audio_stamped
prepare:
  transcriber: {use: faster-whisper, model: base, language: en}
live:
  frame: base_link
  sinks: [stdout, ros2]
