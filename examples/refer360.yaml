# The rig that recorded Refer360: an Azure Kinect with its microphone array, Pupil Invisible
# glasses, and an operator at the keyboard. docs/how-to/kinect.md and docs/how-to/pupil.md set up the devices.
#   deixis record examples/refer360.yaml --participant P01 --condition constrained --environment lab
#   deixis pupil-cloud examples/sessions/P01-01    # or `deixis import` the phone's own files
#   deixis run examples/refer360.yaml
record:
  sensors:
    exo: {use: kinect, color: 2160p, depth: nfov, fps: 30, skeletons: true}
    ego: {use: pupil, address: 192.0.2.20} # the address on the Companion app's Stream page
    mic: {use: microphone, device: Kinect, channels: 7, rate_hz: 48000}
    keys: keystroke
  planned_minutes: 60
prepare:
  synchronizer: timestamp
  segmenter: keystroke
  transcriber: {use: whisper, model: base, language: en}
