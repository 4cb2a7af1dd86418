# The quickstart: simulated people point at things, and two models learn what they mean.
# Run it with `deixis run pipeline.yaml`. To record real people, start again in another folder
# and name your devices under `sensors`.

record:
  sensors:
    rig: {use: simulated, interactions: 12, fps: 5}
  participants: [S01, S02, S03, S04, S05, S06, S07, S08]

prepare:
  synchronizer: timestamp
  segmenter: keystroke
  transcriber: {use: faster-whisper, model: base, language: en}

data: {use: sessions, view: exo, val: [S04, S08], test: [S05, S06]}

model:
  residual: mures

train: {epochs: 10, batch_size: 16}

sweep:  # each row is one model to train, called a cell
  model.backbone, model.head:
    - [dual-encoder, box]                     # the paper's model, which learns little from 48 samples
    - [{use: owlvit, size_px: 576}, select]   # chooses among a detector's boxes, helped by pointing
