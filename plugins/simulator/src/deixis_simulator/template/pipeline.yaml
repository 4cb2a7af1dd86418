# The quickstart: simulated people point at things, and two models learn what they mean.
# Run it with `deixis run pipeline.yaml`. To record real people, start again in another folder
# and name your devices under `sensors`.

record:
  sensors:
    rig: {use: simulated, interactions: 20, fps: 5}
  participants: [S01, S02, S03, S04, S05]

prepare:
  synchronizer: timestamp
  segmenter: keystroke
  transcriber: {use: whisper, model: base, language: en}

data: {use: sessions, view: exo}

model:
  residual: mures

train: {epochs: 10, batch_size: 16}

sweep:
  model.backbone, model.head:
    - [{use: owlvit, size_px: 576}, select]   # chooses among a detector's boxes, helped by pointing
    - [dual-encoder, box]                     # the paper's model
