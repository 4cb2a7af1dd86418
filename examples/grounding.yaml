# The paper's five variants on a table of images, expressions and boxes.
#
#   deixis run examples/grounding.yaml --set data.path=path/to/expressions.csv
data:
  use: table
  path: expressions.csv
model:
  backbone: dual-encoder
  head: box
train: {epochs: 10, batch_size: 32, lr: 1.5e-4, seed: 33}
sweep:
  model.residual:
    - none
    - vanilla
    - {use: mures, modalities: [vision]}
    - {use: mures, modalities: [language]}
    - {use: mures, modalities: [vision, language]}
